//! The row of headings: which column is where, and what to do about the others.
//!
//! A sheet often has columns for its own use, so an unknown column is skipped with a note. But one
//! that looks like a field is refused: skipping a mistyped `starts_at` would open the sale at once.

use csv::StringRecord;
use seckill_terminal::spelling;

use super::{
    columns::{self, Column, words},
    fault::{Fault, column_letters, quoted},
};

pub struct Header {
    /// Each with its place in a row.
    pub columns: Vec<(usize, Column)>,
    /// The headings that name no column and do not start with `#`.
    pub skipped: Vec<String>,
    /// Whether each place has a heading, up to the last that has.
    is_headed: Vec<bool>,
}

/// How many columns a row names, or 0 if `id` is not among them.
pub fn score(row: &StringRecord) -> usize {
    let named: Vec<Column> = row.iter().filter_map(Column::headed).collect();
    if named.iter().any(|column| column.name == "id") { named.len() } else { 0 }
}

impl Header {
    pub fn parse(number: usize, row: &StringRecord) -> Result<Self, Vec<Fault>> {
        let (mut columns, mut unknown, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        let mut refuse =
            |place, cause| faults.push(Fault::in_cell(number, &column_letters(place), cause));
        for (place, heading) in row.iter().enumerate() {
            match Column::headed(heading) {
                Some(column) if columns.iter().any(|(_, other)| *other == column) => {
                    refuse(place, format!("there is already a column {}", column.name));
                }
                Some(column) => columns.push((place, column)),
                None if heading.is_empty() || heading.starts_with('#') => {}
                None => unknown.push((place, heading)),
            }
        }
        let is_missing = |name: &&str| columns.iter().all(|(_, column)| column.name != *name);
        let missing: Vec<&str> = columns::names().filter(is_missing).collect();
        for &(place, heading) in &unknown {
            if let Some(name) = meant(heading, &missing) {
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
        let mut is_headed: Vec<bool> = row.iter().map(|heading| !heading.is_empty()).collect();
        while is_headed.pop_if(|is_headed| !*is_headed).is_some() {}
        let skipped = unknown.into_iter().map(|(_, heading)| heading.into()).collect();
        Ok(Self { columns, skipped, is_headed })
    }

    /// Refuses a row whose cells may have slipped into the wrong columns.
    pub fn check_shape(&self, number: usize, row: &StringRecord) -> Result<(), Fault> {
        let is_stray = |&(place, cell): &(usize, &str)| {
            !cell.is_empty() && self.is_headed.get(place) != Some(&true)
        };
        if let Some((place, cell)) = row.iter().enumerate().find(is_stray) {
            let cause = format!(
                "{} has no heading above it. Add one, or put quotes around a cell that holds the \
                 separator",
                quoted(cell)
            );
            return Err(Fault::in_cell(number, &column_letters(place), cause));
        }
        if row.len() < self.is_headed.len() {
            let cause = format!(
                "it has only {} of the {} cells that the headings call for; it starts with {}",
                row.len(),
                self.is_headed.len(),
                quoted(&row[0])
            );
            return Err(Fault::in_row(number, cause));
        }
        Ok(())
    }
}

/// The missing column that an unknown heading may stand for, as `Start time` does for `starts_at`.
fn meant<'a>(heading: &str, missing: &[&'a str]) -> Option<&'a str> {
    let typed = words(heading);
    let is_mistyped = |name: &&str| spelling::is_near(&typed.concat(), &words(name).concat());
    let shared_words = |name: &str| {
        let is_typed = |word: &&String| typed.iter().any(|typed| spelling::is_near(typed, word));
        // Words as short as "at" and "max" say nothing about the meaning.
        words(name).iter().filter(|word| word.len() > 3).filter(is_typed).count()
    };
    if typed.first().is_some_and(|word| word == "meta" || spelling::is_near(word, "metadata")) {
        return Some("metadata.KEY");
    }
    let sharing = missing.iter().copied().rev().filter(|name| shared_words(name) > 0);
    let in_other_words = columns::OTHER_WORDS
        .iter()
        .copied()
        .find(|(word, name)| missing.contains(name) && typed.iter().any(|typed| typed == word));
    let resembled =
        missing.iter().copied().find(is_mistyped).or(sharing.max_by_key(|name| shared_words(name)));
    resembled.or(in_other_words.map(|(_, name)| name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(headings: &str) -> Result<Header, Vec<Fault>> {
        Header::parse(1, &headings.split(',').collect())
    }

    #[test]
    fn a_heading_that_looks_like_a_missing_column_is_refused() {
        for (heading, name) in [
            ("prise", "price"),
            ("Unit price", "price"),
            ("Start time", "starts_at"),
            ("end", "ends_at"),
            ("members", "members.scope"),
            ("Lottery?", "line"),
            ("Max per customer", "max_quantity"),
            ("meta.sku", "metadata.KEY"),
            ("metadata", "metadata.KEY"),
        ] {
            let fault = parse(&format!("id,{heading}")).err().unwrap().remove(0).to_string();
            assert!(fault.starts_with("row 1, column B") && fault.contains(name), "{fault}");
        }
    }

    #[test]
    fn other_headings_are_skipped() {
        let header = parse("id,price,Old price,Notes,# Start time,,").unwrap();
        assert_eq!(header.skipped, ["Old price", "Notes"]);
        assert_eq!(header.columns.len(), 2);
    }

    #[test]
    fn a_column_cannot_come_twice() {
        let fault = parse("id,total,Total").err().unwrap().remove(0);
        assert_eq!(fault.to_string(), "row 1, column C: there is already a column total");
    }
}
