//! A CSV file as a table, whichever separator it has.

use super::quotes;
use crate::{
    fault::Fault,
    header,
    table::{Cell, TOP_ROWS, Table},
};

const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// How much of the text is searched for the headings.
const TOP_BYTES: usize = 1 << 20;

/// Takes the separator with which a row names the most columns. The cells of data play no part, so a
/// decimal comma cannot mislead it.
pub fn read(text: &str) -> Result<Table, Fault> {
    let (separators, text) = separators(text);
    let top = &text[..text.floor_char_boundary(TOP_BYTES)];
    // Up to a row with a fault, which reading the whole file then reports.
    let score = |separator: &char| {
        let before = |fault: Fault| parse(top, *separator, fault.row.unwrap_or(1) - 1);
        let table = parse(top, *separator, TOP_ROWS).or_else(before).unwrap_or_default();
        (header::find(&table).map(|(score, _)| score), top.matches(*separator).count())
    };
    parse(text, separators.into_iter().rev().max_by_key(score).unwrap_or(','), usize::MAX)
}

/// The separators to try, and the text after a `sep=;` line. Excel does not show that line as a row.
fn separators(text: &str) -> (Vec<char>, &str) {
    let (first, rest) = text.split_once('\n').unwrap_or((text, ""));
    match first.trim_end_matches('\r').trim_matches('"').as_bytes() {
        [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', separator, ..] if separator.is_ascii() => {
            (vec![char::from(*separator)], rest)
        }
        _ => (SEPARATORS.into(), text),
    }
}

fn parse(text: &str, separator: char, max_rows: usize) -> Result<Table, Fault> {
    let text = quotes::prepare(text, separator, max_rows)?;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let mut table = Table::default();
    for (number, row) in (1..).zip(reader.records()) {
        let row = row.expect("text in memory can always be read");
        for (place, text) in row.iter().enumerate() {
            table.put(number, place, Cell::plain(text))?;
        }
        table.rows.entry(number).and_modify(|record| record.width = Some(row.len()));
    }
    Ok(table)
}
