//! Keeps an old file from undoing what was done to its vouchers since.

use std::collections::BTreeMap;

use jiff::Timestamp;
use seckill_domain::history::FieldChange;
use serde::Deserialize;
use serde_json::Value;

use super::units_sold;
use crate::{
    USER, cells,
    columns::{Column, Kind},
    row::{Row, field},
};

/// An entry of a voucher's history.
#[derive(Deserialize)]
pub struct Edit {
    #[serde(rename = "type")]
    kind: String,
    at: Timestamp,
    by: Option<String>,
    changes: BTreeMap<String, FieldChange>,
}

impl Edit {
    /// A column's value before and after, if this changed it.
    fn change(&self, column: &Column) -> Option<(&Value, &Value)> {
        let (from, to) = match column.name.split_once('.') {
            Some((top, key)) => self.changes.get(top).map(|it| (&it.from[key], &it.to[key]))?,
            None => self.changes.get(&column.name).map(|it| (&it.from, &it.to))?,
        };
        (from != to).then_some((from, to))
    }

    pub fn hide_rounds(&mut self) {
        if let Some(FieldChange { from, to }) = self.changes.get_mut("seed_source") {
            [from, to].into_iter().for_each(cells::hide_round);
        }
    }

    fn describe(&self, verb: &str) -> String {
        let by = self.by.as_deref().unwrap_or("someone");
        format!("{by} {verb} it at {}", self.at.strftime("%F %T UTC"))
    }
}

/// The newest first, back to the voucher's creation. What is older belongs to a deleted voucher of the same id.
fn since_creation(history: &[Edit]) -> impl Iterator<Item = &Edit> {
    let start = history.iter().rposition(|edit| edit.kind == "created").unwrap_or(0);
    history[start..].iter().rev()
}

/// Drops the row's values that would set a field back to what it was before an edit made elsewhere,
/// and gives a note for each.
pub fn keep_edits(row: &mut Row<'_>, voucher: &Value, history: &[Edit]) -> Vec<String> {
    let (number, mut notes) = (row.number, Vec::new());
    row.values.retain(|(column, value)| {
        let stored = field(voucher, &column.name);
        let is_undone = |edit: &&Edit| {
            edit.kind == "updated"
                && edit.by.as_deref() != Some(USER)
                && edit.change(column).is_some_and(|(from, _)| from == value)
        };
        let cause = match since_creation(history).find(is_undone) {
            _ if stored == value => return true,
            Some(edit) => edit.describe("changed"),
            None if column.kind == Kind::Text && has_lost_zeros(value, stored) => {
                "a spreadsheet may have dropped its leading zeros".into()
            }
            None => return true,
        };
        let [stored, value] = [stored, value].map(|value| cells::show(value, column.kind));
        notes.push(format!(
            "row {number}: {} stays {stored}, because {cause}; --overwrite sets it to {value}",
            column.name
        ));
        false
    });
    notes
}

fn has_lost_zeros(value: &Value, stored: &Value) -> bool {
    let digits = stored.as_str().filter(|text| text.bytes().all(|byte| byte.is_ascii_digit()));
    digits.is_some_and(|digits| value == digits.trim_start_matches('0'))
}

/// A note if the row would bring back a deleted voucher as it was. A row with a new value is a new voucher.
pub fn keep_deleted(id: &str, row: &Row<'_>, history: &[Edit]) -> Option<String> {
    let deletion = history.last().filter(|edit| edit.kind == "deleted" && row.faults.is_empty())?;
    let is_old = |(column, value): &(&Column, Value)| {
        let mut changes = since_creation(history).filter_map(|edit| edit.change(column));
        column.name == "id"
            || value.is_null()
            || changes.any(|(from, to)| from == value || to == value)
    };
    let (number, cause) = (row.number, deletion.describe("deleted"));
    (row.values.iter().all(is_old)).then(|| {
        format!("row {number}: {id} stays deleted, because {cause}; --overwrite creates it again")
    })
}

/// Whoever imports the file again may expect that to put the voucher back on sale.
pub fn note_cancelled(row: &Row<'_>, before: &Value) -> Option<String> {
    let id = before["id"].as_str().filter(|_| before["state"] == "cancelled")?;
    Some(format!("row {}: {id} stays cancelled; to sell it again, give it a new id", row.number))
}

/// Once a voucher has sold units, the file no longer changes `paused`. Otherwise, importing the
/// same file again could pause a running sale, or undo an emergency stop.
pub fn keep_pause(row: &mut Row<'_>, before: &Value) -> Option<String> {
    if units_sold(before) == 0 || *row.value("paused")? == before["paused"] {
        return None;
    }
    row.values.retain(|(column, _)| column.name != "paused");
    Some(format!(
        "row {}: paused stays {}, because {} has sold units; pause or resume it through the api",
        row.number,
        before["paused"],
        before["id"].as_str()?
    ))
}
