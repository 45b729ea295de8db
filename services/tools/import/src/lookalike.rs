//! Decides whether a column with an unknown heading may hold a term that the file otherwise lacks.
//!
//! A sheet often has columns for its own use, such as notes, and those are skipped. But skipping a
//! start under another name would open the sale at once. So a column is refused if its heading or its
//! cells resemble those of a missing one. The cells tell that in any language.

use std::sync::LazyLock;

use regex_lite::Regex;
use seckill_domain::{
    Currency, half_width,
    line::{LineKind, drand::DRAND},
};
use seckill_terminal::spelling;

use crate::{
    cells,
    columns::{self, Column, Kind, words},
    table::Cell,
};

/// Text that is longer is prose, whatever it starts with.
const MAX_VALUE_BYTES: usize = 60;
/// How many filled cells of a column are looked at.
const SAMPLE: usize = 200;
const METADATA: &str = "metadata.KEY";
const STATES: [&str; 12] = [
    "on", "off", "active", "inactive", "open", "closed", "paused", "draft", "hidden", "visible",
    "x", "✓",
];

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is valid")
}

/// A date, a time of day, or a spreadsheet's serial number for a moment in this century.
static TIME: LazyLock<Regex> = LazyLock::new(|| {
    let month = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*";
    pattern(&format!(
        r"(?i)\d[-/.] ?\d\d?[-/.] ?\d|^\d\d?/\d\d?$|\d[:h]\d\d|\d ?[ap]m\b|\d ?[年月点時时]|\d[-. ]+{month}\b|\b{month}[-. ]+\d|^[4-7]\d{{4}}[.,]\d{{3,}}$"
    ))
});
/// A count, perhaps with its unit, as in "15 min". A leading zero or many digits make it a code.
static WHOLE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(0|[1-9]\d{0,9}|[1-9]\d{0,2}([,. ]\d{3})+)([.,]0+)?( \D{1,8}|[a-z]{1,4}|[^ -~]{1,3})?$",
    )
});
/// A number, perhaps with a symbol or a code for its currency.
static MONEY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^([A-Z]{3} |[A-Z]{0,2}[$]|[^ -~])? ?(0|[1-9][\d,.' ]{0,9})([.,]\d+)? ?([A-Za-z]{2,4}|[$]|[^ -~]{1,2})?$",
    )
});
static SCOPE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[A-Za-z][\w.-]*:[\w.:-]+$"));

/// The missing columns that this one may stand for.
pub fn meant<'a>(
    heading: &str,
    cells: impl Iterator<Item = &'a Cell>,
    missing: &[&str],
) -> Option<String> {
    let fitting = by_cells(cells, missing);
    let mut named = by_heading(heading, missing);
    named.retain(|name| fitting.is_empty() || fitting.contains(name) || *name == METADATA);
    let meant = if named.is_empty() { fitting } else { named };
    (!meant.is_empty()).then(|| meant.join(" or "))
}

/// The missing columns that an unknown heading may stand for, as `Start time` does for `starts_at`.
/// `Valid from` may be the start of the sale or of the time to redeem.
fn by_heading<'a>(heading: &str, missing: &[&'a str]) -> Vec<&'a str> {
    let typed = words(&heading[..heading.floor_char_boundary(MAX_VALUE_BYTES)]);
    let is_mistyped = |name: &&str| spelling::is_near(&typed.concat(), &words(name).concat());
    let shared_words = |name: &str| {
        let is_typed = |word: &&String| typed.iter().any(|typed| spelling::is_near(typed, word));
        // Words as short as "at" and "max" say nothing about the meaning.
        words(name).iter().filter(|word| word.len() > 3).filter(is_typed).count()
    };
    if typed.first().is_some_and(|word| word == "meta" || spelling::is_near(word, "metadata")) {
        return vec![METADATA];
    }
    if let Some(name) = missing.iter().copied().find(is_mistyped) {
        return vec![name];
    }
    let sharing = missing.iter().copied().rev().filter(|name| shared_words(name) > 0);
    let closest = sharing.max_by_key(|name| shared_words(name));
    let has_word = |word: &str| {
        typed.iter().any(|typed| matches!(typed.strip_prefix(word), Some("" | "s" | "es")))
    };
    let in_other_words = |name: &str| {
        columns::OTHER_WORDS.iter().any(|(word, meant)| *meant == name && has_word(word))
    };
    missing.iter().copied().filter(|name| closest == Some(name) || in_other_words(name)).collect()
}

/// The missing columns whose values look like at least half of the filled cells.
fn by_cells<'a, 'n>(cells: impl Iterator<Item = &'a Cell>, missing: &[&'n str]) -> Vec<&'n str> {
    let cells = cells.filter(|cell| !cells::is_placeholder(&cell.value));
    let cells: Vec<&str> = cells.map(|cell| cell.value.as_str()).take(SAMPLE).collect();
    let fits = |name: &&str| {
        let Some(Column { kind, .. }) = Column::headed(name) else { return false };
        let alike = cells.iter().filter(|text| resembles(text, kind)).count();
        alike > 0 && 2 * alike >= cells.len()
    };
    missing.iter().copied().filter(fits).collect()
}

fn resembles(text: &str, kind: Kind) -> bool {
    if text.len() > MAX_VALUE_BYTES {
        return false;
    }
    let (text, word) = (&half_width(text).replace(char::is_whitespace, " "), text.to_lowercase());
    match kind {
        Kind::Text | Kind::Label | Kind::Stores => false,
        Kind::SeedSource => word == DRAND,
        Kind::Claims => word.contains("phone_number"),
        Kind::Scope => SCOPE.is_match(text),
        Kind::Whole => WHOLE.is_match(text),
        Kind::Price => MONEY.is_match(text),
        Kind::Time => TIME.is_match(text),
        Kind::Flag => cells::flag(text).is_ok() || STATES.contains(&word.as_str()),
        Kind::Currency => *text == text.to_uppercase() && text.parse::<Currency>().is_ok(),
        Kind::Line => {
            word.parse::<LineKind>().is_ok()
                || columns::OTHER_WORDS.contains(&(word.as_str(), "line"))
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::{fault::Fault, header::Header, sheet::Sheet};

    fn parse(text: &str) -> Result<Header, Vec<Fault>> {
        Sheet::parse(text.as_bytes(), None).map(|sheet| sheet.header)
    }

    #[test]
    fn a_heading_that_looks_like_a_missing_column_is_refused() {
        for (heading, name) in [
            ("prise", "price"),
            ("Unit price", "price"),
            ("Start time", "starts_at"),
            ("end", "ends_at"),
            ("Valid from", "starts_at or redeem_from"),
            ("Branches", "stores"),
            ("Valid at locations", "stores"),
            ("Shops", "stores"),
            ("适用门店", "stores"),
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
    fn cells_that_look_like_a_missing_columns_are_refused_under_any_heading() {
        for (cell, name) in [
            ("2030-11-15 10:00", "starts_at"),
            ("15.11.2030", "starts_at"),
            ("Nov 15", "starts_at"),
            ("Friday 8 PM", "starts_at"),
            ("11月15日", "starts_at"),
            ("47802.41667", "starts_at"),
            ("19,90", "price"),
            ("¥19.90", "price"),
            ("1,299.00 EUR", "price"),
            ("2", "max_quantity"),
            ("15 min", "pay_within_seconds"),
            ("no", "listed"),
            ("Draft", "paused"),
            ("EUR", "currency"),
            ("club:gold", "members.scope"),
            ("Lottery", "line"),
        ] {
            let faults = parse(&format!("id;栏\na;{cell}\nb;\nc;-")).err();
            let fault = faults.unwrap_or_else(|| panic!("{cell} is skipped")).remove(0).to_string();
            assert!(fault.starts_with("row 1, column B") && fault.contains(name), "{fault}");
            assert!(parse(&format!("id;#栏\na;{cell}")).is_ok());
        }
    }

    #[test]
    fn a_column_of_notes_or_codes_is_skipped() {
        for cell in ["ask Mei", "HP-2", "00417", "4006381333931000", "https://shop.example/a"] {
            assert_eq!(parse(&format!("id;Ours\na;{cell}")).unwrap().skipped, ["Ours"], "{cell}");
        }
        assert!(parse("id;price;Ours\na;19.90;12.50").is_ok());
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
