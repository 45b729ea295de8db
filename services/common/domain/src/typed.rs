//! Text as people type it.

/// Chinese and Japanese keyboards type digits, letters and marks in full width. NFKC would fold those
/// too, but it also makes 102 of 10².
pub fn half_width(text: &str) -> String {
    let fold = |c: char| match c {
        '！'..='～' => char::from((c as u32 - '！' as u32) as u8 + b'!'),
        _ => c,
    };
    text.chars().map(fold).collect()
}
