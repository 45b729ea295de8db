//! Prepares text for the CSV reader, which is lenient in three ways that would misread a file.
//!
//! It takes a quote after a space for part of the cell. It lets a quote that is never closed swallow
//! the rest of the file. And it skips empty lines, which a spreadsheet counts as rows.

use crate::{
    fault::Fault,
    table::{MAX_COLUMNS, too_much, too_wide},
};

/// The most rows that a spreadsheet has. Unlike the limit of vouchers, it counts the empty ones.
const MAX_LINES: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Place {
    RowStart,
    CellStart,
    Plain,
    Quoted,
    /// After a quote that either ends the cell or is the first of a doubled one.
    AfterQuote,
}

/// Drops the spaces before each cell and gives each empty row one empty cell. It stops after
/// `max_rows`, and at the first cell past a limit.
pub fn prepare(text: &str, separator: char, max_rows: usize) -> Result<String, Fault> {
    let (mut prepared, mut place, mut row) = (String::new(), Place::RowStart, 1);
    let (mut chars, mut columns) = (text.chars().peekable(), 1);
    while let Some(c) = chars.next().filter(|_| row <= max_rows) {
        place = match (place, c) {
            (Place::Quoted, '"') => Place::AfterQuote,
            (Place::Quoted, _) => Place::Quoted,
            (Place::RowStart | Place::CellStart, ' ') => continue,
            (Place::RowStart | Place::CellStart | Place::AfterQuote, '"') => Place::Quoted,
            (_, '\r') if chars.peek() == Some(&'\n') => continue,
            (_, '\r' | '\n') => {
                if place == Place::RowStart {
                    prepared.push_str("\"\"");
                }
                if row > MAX_LINES {
                    return Err(too_much(MAX_LINES, "rows, with the empty ones"));
                }
                (row, columns) = (row + 1, 1);
                Place::RowStart
            }
            _ if c == separator && columns == MAX_COLUMNS => return Err(too_wide(row)),
            _ if c == separator => {
                columns += 1;
                Place::CellStart
            }
            (Place::AfterQuote, ' ') => continue,
            (Place::AfterQuote, _) => {
                return Err(Fault::in_row(
                    row,
                    "a cell goes on after its closing quote; put the whole cell in quotes, and \
                     double each quote inside it",
                ));
            }
            _ => Place::Plain,
        };
        prepared.push(c);
    }
    if place == Place::Quoted {
        return Err(Fault::in_row(row, "a cell opens a quote that is never closed"));
    }
    Ok(prepared)
}
