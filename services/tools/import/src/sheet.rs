//! The text as a table: its separator, its headings and its numbered rows.

use std::collections::BTreeSet;

use csv::StringRecord;
use seckill_domain::VoucherId;
use seckill_terminal::output::count;

use super::{
    cells,
    columns::Kind,
    fault::{Fault, quoted},
    header::{self, Header},
    quotes,
};

/// The most vouchers in a file. Empty rows do not count.
pub const MAX_ROWS: usize = 50_000;
const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// How far down the headings may be.
const TOP_ROWS: usize = 20;
/// A row above the headings with more cells than this may be a voucher that was sorted there.
const MAX_TITLE_CELLS: usize = 2;

pub struct Sheet {
    pub separator: char,
    pub thousands_mark: Option<char>,
    pub header: Header,
    /// Each with the number that a spreadsheet shows beside it.
    pub rows: Vec<(usize, StringRecord)>,
    /// What was skipped.
    pub notes: Vec<String>,
}

impl Sheet {
    pub fn parse(text: &str) -> Result<Self, Vec<Fault>> {
        let (separators, text) = separators(text);
        let (separator, header_row) = find_header(text, &separators).map_err(|f| vec![f])?;
        let text = quotes::prepare(text, separator, usize::MAX).map_err(|f| vec![f])?;
        let filled = records(&text, separator).filter(|(_, row)| filled_cells(row) > 0);
        let mut rows: Vec<_> = filled.take(TOP_ROWS + MAX_ROWS + 1).collect();
        let mut top: Vec<_> = rows.extract_if(.., |(number, _)| *number <= header_row).collect();
        if rows.len() > MAX_ROWS {
            let cause = format!("the file has more than {} rows; split it", count(MAX_ROWS));
            return Err(vec![Fault::in_file(cause)]);
        }
        let (_, headings) = top.pop().expect("the row of headings is not empty");
        let header = Header::parse(header_row, &headings)?;

        let mut notes = Vec::new();
        for (number, row) in top {
            if filled_cells(&row) > MAX_TITLE_CELLS {
                let cause = format!(
                    "it is above the headings in row {header_row}; move it below them, or delete it"
                );
                return Err(vec![Fault::in_row(number, cause)]);
            }
            notes.push(format!("row {number} is skipped, because it is above the headings"));
        }
        notes.extend(header.skipped.iter().map(|heading| {
            format!("the column {} is skipped, because import has no such field", quoted(heading))
        }));
        let numbers = (header.columns.iter())
            .filter(|(_, column)| matches!(column.kind, Kind::Whole | Kind::Price))
            .flat_map(|(place, _)| rows.iter().filter_map(|(_, row)| row.get(*place)));
        let thousands_mark = cells::thousands_mark(numbers);
        Ok(Self { separator, thousands_mark, header, rows, notes })
    }

    /// The ids that are well formed.
    pub fn ids(&self) -> BTreeSet<VoucherId> {
        self.rows.iter().filter_map(|(_, row)| self.cell(row, "id").parse().ok()).collect()
    }

    /// Empty if there is no such column.
    pub fn cell<'a>(&self, row: &'a StringRecord, name: &str) -> &'a str {
        let column = self.header.columns.iter().find(|(_, column)| column.name == name);
        column.and_then(|(place, _)| row.get(*place)).unwrap_or_default()
    }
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

/// Finds the separator and the row that together name the most columns. The cells of data play no
/// part, so a decimal comma cannot mislead it.
fn find_header(text: &str, separators: &[char]) -> Result<(char, usize), Fault> {
    let (mut best, mut best_score) = (None, 0);
    for &separator in separators {
        for (number, row) in records(&top_rows(text, separator), separator) {
            let score = header::score(&row);
            if score > best_score {
                (best, best_score) = (Some((separator, number)), score);
            }
        }
    }
    best.ok_or_else(|| match text.split(['\r', '\n']).find(|line| !line.trim().is_empty()) {
        None => Fault::in_file("the file is empty"),
        Some(first) => Fault::in_file(format!(
            "no row of headings has the column id. The file starts with {}; it should start like \
             \"id,name,total\"",
            quoted(first)
        )),
    })
}

/// The first rows, up to one with broken quotes. Reading the whole file then reports that row.
fn top_rows(text: &str, separator: char) -> String {
    let before = |fault: Fault| quotes::prepare(text, separator, fault.row.unwrap_or(1) - 1);
    quotes::prepare(text, separator, TOP_ROWS).or_else(before).unwrap_or_default()
}

fn records(text: &str, separator: char) -> impl Iterator<Item = (usize, StringRecord)> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(separator as u8)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    let rows = reader.into_records().map(|row| row.expect("text in memory can always be read"));
    (1..).zip(rows)
}

fn filled_cells(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.is_empty()).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<(usize, String)> {
        let sheet = Sheet::parse(text).unwrap();
        sheet.rows.iter().map(|(number, row)| (*number, sheet.cell(row, "name").into())).collect()
    }

    fn fault(text: &str) -> String {
        Sheet::parse(text).err().unwrap().remove(0).to_string()
    }

    #[test]
    fn every_dialect_gives_the_same_cells() {
        for text in [
            "id,name\ntea,\"Tea, \"\"hot\"\"\"",
            "id,name\r\ntea,\"Tea, \"\"hot\"\"\"\r\n,\r\n",
            "id,name\rtea,\"Tea, \"\"hot\"\"\"\r",
            "id, name\ntea, \"Tea, \"\"hot\"\"\" \n",
            "\"Name\";\"ID\";\nTea, \"hot\";tea;\n",
            "id\tname\ntea\tTea, \"hot\"\n",
            "sep=|\r\nid|name\r\ntea|Tea, \"hot\"\r\n",
        ] {
            assert_eq!(names(text), [(2, "Tea, \"hot\"".into())], "{text:?}");
        }
    }

    #[test]
    fn rows_are_numbered_as_a_spreadsheet_shows_them() {
        let text =
            "Friday\r\n\r\nid,name,notes\r\na,A,\"two\r\nlines\"\r\n\r\n  \r\n,,\r\nb,B,\r\n";
        assert_eq!(names(text), [(4, "A".into()), (8, "B".into())]);
        assert_eq!(Sheet::parse(text).unwrap().notes.len(), 2);
    }

    #[test]
    fn a_file_that_would_lose_rows_is_refused() {
        assert!(fault("id,notes\na,\"open\nb,x\n").starts_with("row 2: a cell opens a quote"));
        assert!(fault("id,notes\na,\"open\nb,\"x\"\n").starts_with("row 2: a cell goes on"));
        assert!(fault("a,A,1\nid,name,total\nz,Z,1\n").starts_with("row 1: it is above"));
        assert!(fault("a,A,1\n").starts_with("no row of headings"));
        assert_eq!(fault(" \n"), "the file is empty");
    }

    #[test]
    fn the_limit_counts_rows_that_have_a_voucher() {
        let full = format!("id\n\n{}", "a\n".repeat(MAX_ROWS));
        assert_eq!(Sheet::parse(&full).unwrap().rows.len(), MAX_ROWS);
        assert_eq!(fault(&(full + "a")), "the file has more than 50,000 rows; split it");
    }
}
