//! A table as a row of headings and the rows of vouchers below it.

use std::collections::BTreeSet;

use seckill_domain::VoucherId;

use crate::{
    fault::{Fault, quoted},
    file,
    header::{self, Header},
    table::{Cell, MAX_ROWS, Record, too_much},
};

/// A row above the headings with more cells than this may be a voucher that was sorted there.
const MAX_TITLE_CELLS: usize = 2;

pub struct Sheet {
    pub header: Header,
    pub rows: Vec<Record>,
    /// What was skipped.
    pub notes: Vec<String>,
}

impl Sheet {
    /// `name` chooses one sheet of a workbook.
    pub fn parse(bytes: &[u8], name: Option<&str>) -> Result<Self, Vec<Fault>> {
        let (mut table, mut notes) = file::table(bytes, name).map_err(|fault| vec![fault])?;
        let Some((_, header_row)) = header::find(&table) else {
            return Err(vec![no_headings(table.rows.values().next())]);
        };
        let rows: Vec<Record> = table.rows.split_off(&(header_row + 1)).into_values().collect();
        if rows.len() > MAX_ROWS {
            return Err(vec![too_much(MAX_ROWS, "rows")]);
        }
        let header = Header::parse(&table.rows[&header_row], &rows)?;
        for (&number, row) in table.rows.range(..header_row) {
            if row.cells.len() > MAX_TITLE_CELLS {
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
        Ok(Self { header, rows, notes })
    }

    /// The ids that are well formed.
    pub fn ids(&self) -> BTreeSet<VoucherId> {
        self.rows.iter().filter_map(|row| self.cell(row, "id").parse().ok()).collect()
    }

    /// Empty if there is no such column.
    pub fn cell<'a>(&self, row: &'a Record, name: &str) -> &'a str {
        let column = self.header.columns.iter().find(|(_, column)| column.name == name);
        column.and_then(|(place, _)| row.cells.get(place)).map_or("", Cell::text)
    }
}

fn no_headings(first: Option<&Record>) -> Fault {
    let Some(first) = first else { return Fault::in_file("the file is empty") };
    Fault::in_file(format!(
        "no row of headings has the column id. The file starts with {}; it should start like \
         \"id,name,total\"",
        quoted(&first.texts().map(|(_, text)| text).collect::<Vec<_>>().join(","))
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(text: &str) -> Vec<(usize, String)> {
        let sheet = Sheet::parse(text.as_bytes(), None).unwrap();
        sheet.rows.iter().map(|row| (row.number, sheet.cell(row, "name").into())).collect()
    }

    fn fault(text: &str) -> String {
        Sheet::parse(text.as_bytes(), None).err().unwrap().remove(0).to_string()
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
        assert_eq!(Sheet::parse(text.as_bytes(), None).unwrap().notes.len(), 2);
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
    fn a_row_may_have_a_thousand_columns() {
        for separator in [",", ";", "\t"] {
            let text = format!("id{separator}name\ntea{separator}Tea{}", separator.repeat(998));
            assert_eq!(names(&text), [(2, "Tea".into())]);
            assert!(
                fault(&(text + separator)).starts_with("row 2: it has more than 1,000 columns")
            );
            assert!(fault(&separator.repeat(1_000)).starts_with("row 1: it has more than 1,000"));
        }
    }

    #[test]
    fn the_limit_counts_rows_that_have_a_voucher() {
        let full = format!("id\n\n{}", "a\n".repeat(MAX_ROWS));
        assert_eq!(Sheet::parse(full.as_bytes(), None).unwrap().rows.len(), MAX_ROWS);
        assert_eq!(fault(&(full + "a")), "the file has more than 50,000 rows; split it");
    }
}
