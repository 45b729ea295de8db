//! The row of headings: which column is where, and whether a row's cells line up with it.

use std::{cmp::Reverse, collections::BTreeSet};

use crate::{
    columns::{self, Column},
    fault::{Fault, column_letters, quoted},
    lookalike,
    table::{Record, TOP_ROWS, Table},
};

pub struct Header {
    /// Each with its place in a row.
    pub columns: Vec<(usize, Column)>,
    /// The headings that name no column and do not start with `#`.
    pub skipped: Vec<String>,
    /// The places that have a heading.
    headed: BTreeSet<usize>,
    width: Option<usize>,
}

/// Among the top rows that have `id`, the most columns that one names, and the first that does.
pub fn find(table: &Table) -> Option<(usize, usize)> {
    let scores = table.rows.range(..=TOP_ROWS).filter_map(|(number, row)| {
        let named: Vec<Column> = row.texts().filter_map(|(_, text)| Column::headed(text)).collect();
        named.iter().any(|column| column.name == "id").then_some((named.len(), *number))
    });
    scores.min_by_key(|(score, _)| Reverse(*score))
}

impl Header {
    pub fn parse(headings: &Record, rows: &[Record]) -> Result<Self, Vec<Fault>> {
        let (mut columns, mut unknown, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        let mut refuse = |place, cause| {
            faults.push(Fault::in_cell(headings.number, &column_letters(place), cause));
        };
        for (place, heading) in headings.texts() {
            match Column::headed(heading) {
                Some(column) if columns.iter().any(|(_, other)| *other == column) => {
                    refuse(place, format!("there is already a column {}", column.name));
                }
                Some(column) => columns.push((place, column)),
                None if heading.starts_with('#') => {}
                None => unknown.push((place, heading)),
            }
        }
        let is_missing = |name: &&str| columns.iter().all(|(_, column)| column.name != *name);
        let missing: Vec<&str> = columns::names().filter(is_missing).collect();
        for &(place, heading) in &unknown {
            // The cells of a row that is too long have slipped, and that row gets its own fault.
            let aligned = rows.iter().filter(|row| row.width <= headings.width);
            let cells = aligned.filter_map(|row| row.cells.get(&place));
            if let Some(name) = lookalike::meant(heading, cells, &missing) {
                let heading = quoted(heading);
                refuse(
                    place,
                    format!(
                        "{heading} is not a column. If it means {name}, rename it; to skip it, \
                         start its heading with #"
                    ),
                );
            }
        }
        if !faults.is_empty() {
            return Err(faults);
        }
        columns.sort_by_cached_key(|(_, column)| column.rank());
        let skipped = unknown.into_iter().map(|(_, heading)| heading.into()).collect();
        let headed = headings.cells.keys().copied().collect();
        Ok(Self { columns, skipped, headed, width: headings.width })
    }

    /// Refuses a row whose cells may have slipped into the wrong columns.
    pub fn check_shape(&self, row: &Record) -> Result<(), Fault> {
        const CURE: &str = "put quotes around a cell that holds the separator";
        if let Some((width, most)) = row.width.zip(self.width).filter(|(width, most)| width > most)
        {
            let cause = format!("it has more cells than headings, {width} for {most}; {CURE}");
            return Err(Fault::in_row(row.number, cause));
        }
        if let Some((place, cell)) = row.texts().find(|(place, _)| !self.headed.contains(place)) {
            let cause = format!("{} has no heading above it. Add one, or {CURE}", quoted(cell));
            return Err(Fault::in_cell(row.number, &column_letters(place), cause));
        }
        let needed = self.headed.last().map_or(0, |last| last + 1);
        if let Some(width) = row.width.filter(|width| *width < needed) {
            let first = quoted(row.texts().next().map_or("", |(_, text)| text));
            let cause = format!(
                "it has only {width} of the {needed} cells that the headings call for; it starts with {first}"
            );
            return Err(Fault::in_row(row.number, cause));
        }
        Ok(())
    }
}
