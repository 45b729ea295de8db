//! What has to be sent so that the stored vouchers agree with the file. It does no I/O.

mod step;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use jiff::tz::TimeZone;
use seckill_terminal::output::counted;
use serde_json::Value;

pub use self::step::Step;
use super::{
    cells,
    columns::{Column, Kind, Presence},
    fault::Fault,
    row::{Row, field},
    sheet::Sheet,
};

/// A voucher as the api gave it. One that has a line, or may get one, also has its `first_entry`.
pub struct Stored {
    pub voucher: Value,
    pub etag: String,
}

#[derive(Default)]
pub struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    pub unchanged: usize,
    /// Where a voucher will still differ from what its row shows.
    pub notes: Vec<String>,
}

impl<'a> Plan<'a> {
    /// Gives every fault of every row, or a plan.
    pub fn new(
        sheet: &'a Sheet,
        stored: &'a HashMap<String, Stored>,
        zone: Option<&TimeZone>,
    ) -> Result<Self, Vec<Fault>> {
        let (mut plan, mut faults) = (Self::default(), Vec::new());
        let (mut first_rows, mut kept_by_empty_cells) = (HashMap::new(), Vec::new());
        for numbered @ (number, record) in &sheet.rows {
            if let Err(fault) = sheet.header.check_shape(*number, record) {
                faults.push(fault);
                continue;
            }
            let id = sheet.cell(record, "id");
            let stored = stored.get(id);
            let before = stored.map_or(&Value::Null, |stored| &stored.voucher);
            let mut row = Row::read(sheet, numbered, before, zone);
            match *first_rows.entry(id).or_insert(*number) {
                _ if id.is_empty() => row.refuse("id", "it is empty, and every row needs an id"),
                first if first != *number => {
                    row.refuse("id", format!("{id} is already in row {first}"));
                }
                _ => {}
            }
            plan.notes.extend(keep_pause(&mut row, before));
            match Step::new(id, row, stored) {
                Ok(Some(step)) => plan.steps.push(step),
                Ok(None) => plan.unchanged += 1,
                Err(of_row) => faults.extend(of_row),
            }
            let kept = sheet.header.columns.iter().filter(|(place, column)| {
                record[*place].is_empty() && could_be_cleared(column, before)
            });
            kept_by_empty_cells.extend(kept.map(|(_, column)| (*number, column)));
        }
        if let Some((number, column)) = kept_by_empty_cells.first() {
            plan.notes.push(format!(
                "a stored value stays under {}, first in row {number}, column {}; write {} to \
                 clear one",
                counted(kept_by_empty_cells.len(), "empty cell"),
                column.name,
                cells::NONE
            ));
        }
        if faults.is_empty() { Ok(plan) } else { Err(faults) }
    }
}

fn could_be_cleared(column: &Column, voucher: &Value) -> bool {
    let is_optional = column.presence == Presence::Optional && column.kind != Kind::Currency;
    is_optional && !field(voucher, &column.name).is_null()
}

/// The units that a voucher's total has to cover.
pub fn units_sold(voucher: &Value) -> i64 {
    let number = |name: &str| voucher[name].as_i64().unwrap_or_default();
    number("total") - number("available")
}

/// Once a voucher has sold units, the file no longer changes `paused`. Otherwise, importing the
/// same file again could pause a running sale, or undo an emergency stop.
fn keep_pause(row: &mut Row<'_>, before: &Value) -> Option<String> {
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
