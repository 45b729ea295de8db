//! Writing for people.

use std::fmt::Display;

use indicatif::HumanCount;

/// Like `println!`, but it returns an error instead of panicking when the reader has gone.
#[macro_export]
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stdout(), $($text)*)
    }};
}
pub use say;

/// A count with its thousands set apart.
pub fn count(number: impl TryInto<u64> + Display + Copy) -> String {
    number.try_into().map_or_else(|_| number.to_string(), |number| HumanCount(number).to_string())
}

/// A count and its noun, such as "1 row" or "2 rows".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// Escapes text from outside, so that it cannot move a terminal's cursor, start a new line or
/// change the direction of writing.
pub fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| if steers_terminal(c) { c.escape_default().collect() } else { vec![c] })
        .collect()
}

/// JSON that is as safe to show as [`printable`] text, and still reads back as the same value.
pub fn printable_json(json: &str) -> String {
    // JSON has escaped the characters below the space already. Those that remain are its layout.
    let escape = |c: char| match c {
        ' '.. if steers_terminal(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    };
    json.chars().map(escape).collect()
}

fn steers_terminal(c: char) -> bool {
    let sets_direction = matches!(
        c,
        '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}'
    );
    c.is_control() || sets_direction || matches!(c, '\u{2028}' | '\u{2029}')
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const HOSTILE: &str = "a\x1b[2J\u{9b}\n\u{202e}\u{2066}\u{2028}z";

    #[test]
    fn text_cannot_steer_a_terminal_and_keeps_every_script() {
        assert_eq!(printable(HOSTILE), r"a\u{1b}[2J\u{9b}\n\u{202e}\u{2066}\u{2028}z");
        let ordinary = "火锅 قهوة \"crème\" 👩\u{200d}🎨";
        assert_eq!(printable(ordinary), ordinary);
    }

    #[test]
    fn json_is_escaped_without_changing_its_value() {
        let value = json!({ "name": HOSTILE });
        let shown = printable_json(&format!("{value:#}"));
        assert!(shown.is_ascii() && shown.lines().count() == 3, "{shown}");
        assert_eq!(serde_json::from_str::<Value>(&shown).unwrap(), value);
    }
}
