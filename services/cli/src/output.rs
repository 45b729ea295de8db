//! Writing for people.

use std::fmt::Display;

use indicatif::HumanCount;

/// `println!` that returns an error when the reader has gone, where that one panics.
macro_rules! say {
    ($($text:tt)*) => {{
        use std::io::Write;
        writeln!(std::io::stdout(), $($text)*)
    }};
}
pub(crate) use say;

/// A count with its thousands set apart.
pub fn count(number: impl TryInto<u64> + Display + Copy) -> String {
    number.try_into().map_or_else(|_| number.to_string(), |number| HumanCount(number).to_string())
}

/// Text from outside, made unable to move a terminal's cursor or to start a line.
pub fn printable(text: &str) -> String {
    text.chars()
        .flat_map(|c| if c.is_control() { c.escape_default().collect() } else { vec![c] })
        .collect()
}
