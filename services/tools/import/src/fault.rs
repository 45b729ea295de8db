//! Something in the file that its author has to mend, and where it is.

use std::fmt;

use seckill_terminal::output::printable;

const MAX_QUOTED_CHARS: usize = 60;

#[derive(Debug)]
pub struct Fault {
    /// As a spreadsheet numbers its rows.
    pub row: Option<usize>,
    pub column: Option<String>,
    pub cause: String,
}

impl Fault {
    pub fn in_file(cause: impl Into<String>) -> Self {
        Self { row: None, column: None, cause: cause.into() }
    }

    pub fn in_row(row: usize, cause: impl Into<String>) -> Self {
        Self { row: Some(row), ..Self::in_file(cause) }
    }

    pub fn in_cell(row: usize, column: &str, cause: impl Into<String>) -> Self {
        Self { column: Some(column.into()), ..Self::in_row(row, cause) }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let place = match (self.row, &self.column) {
            (Some(row), Some(column)) => format!("row {row}, column {column}: "),
            (Some(row), None) => format!("row {row}: "),
            (None, _) => String::new(),
        };
        f.write_str(&printable(&(place + &self.cause)))
    }
}

/// Enough of a cell to recognise it by.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("\"{}...\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}

/// A spreadsheet's name for the column at `index`: A to Z, then AA.
pub fn column_letters(index: usize) -> String {
    let before = if index < 26 { String::new() } else { column_letters(index / 26 - 1) };
    format!("{before}{}", char::from(b'A' + (index % 26) as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_are_lettered_as_in_a_spreadsheet() {
        assert_eq!([0, 25, 26, 701, 702].map(column_letters), ["A", "Z", "AA", "ZZ", "AAA"]);
    }
}
