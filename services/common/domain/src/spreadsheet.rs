//! Keeps a user's text as it is when a spreadsheet opens a CSV file. Quotes do not do that.

/// A spreadsheet shows a longer number with an exponent, and keeps only 15 of its digits.
const SAFE_DIGITS: usize = 11;
const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// The letters that can follow the first digits of a number, a date or a time.
const MARKS: [&str; 10] = ["e", "t", "z", "a", "p", "am", "pm", "年", "月", "日"];

/// Puts an apostrophe before text that a spreadsheet would run as a formula, or change into a value.
/// Text that starts with an apostrophe gets one too, so that dropping one always gives the original back.
pub fn as_text(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠', '#', '\'']);
    let is_short_number = text.len() <= SAFE_DIGITS
        && text.bytes().all(|byte| byte.is_ascii_digit())
        && (text == "0" || !text.starts_with('0'));
    if is_formula || (!is_short_number && may_be_a_value(text)) {
        format!("'{text}")
    } else {
        text.into()
    }
}

/// The cell for an optional value. It escapes nothing, so use [`as_text`] for a user's text.
pub fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

fn may_be_a_value(text: &str) -> bool {
    let text = text.trim().to_lowercase();
    let is_part_of_value = |word: &str| {
        word.is_empty()
            || (word.len() >= 3 && MONTHS.iter().any(|month| month.starts_with(word)))
            || (!text.starts_with(char::is_alphabetic) && MARKS.contains(&word))
    };
    matches!(text.as_str(), "true" | "false")
        || (text.contains(char::is_numeric)
            && text.split(|c: char| !c.is_alphabetic()).all(is_part_of_value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_text_that_a_spreadsheet_would_change_gets_an_apostrophe() {
        let numbers =
            ["123456789012", "007", " 7", "1.50", "1,000", "12e34", "(5)", "5%", "$5", "１２"];
        let others =
            ["3-4", "12:30", "1 pm", "SEPT2", "2026-11-11T20:00", "true", "#N/A", "=1", "'a"];
        for text in numbers.into_iter().chain(others) {
            assert_eq!(as_text(text), format!("'{text}"));
        }
        for text in
            ["", "0", "13800138000", "ann", "may", "A1", "buyer-7", "ch_3Nk2", "7@shop.example"]
        {
            assert_eq!(as_text(text), text);
        }
    }
}
