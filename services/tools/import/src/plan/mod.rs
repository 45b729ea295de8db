//! What has to be sent so that the stored vouchers agree with the file. It does no I/O.

mod edits;
mod spellings;
mod step;
#[cfg(test)]
mod tests;

use std::collections::HashMap;

use jiff::tz::TimeZone;
use seckill_terminal::output::counted;
use serde_json::Value;

use self::spellings::Spellings;
pub use self::{edits::Edit, step::Step};
use super::{
    cells,
    columns::{Column, Kind, Presence},
    fault::Fault,
    row::{Row, field},
    sheet::Sheet,
    table::Record,
};

/// More would take long to find, and nobody would read them.
const MAX_FAULTS: usize = 10_000;

/// A voucher as the api gave it. One that has a line, or may get one, also has its `first_entry`. One whose
/// limits may change also has its `first_order`.
pub struct Stored {
    /// Null if it has been deleted.
    pub voucher: Value,
    pub etag: String,
    /// Empty if nothing in it is to be kept.
    pub history: Vec<Edit>,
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
        let mut spellings = Spellings::default();
        for record @ Record { number, .. } in &sheet.rows {
            if faults.len() >= MAX_FAULTS {
                faults.push(Fault::in_row(*number, "this row and those after it were not checked"));
                break;
            }
            if let Err(fault) = sheet.header.check_shape(record) {
                faults.push(fault);
                continue;
            }
            let id = sheet.cell(record, "id");
            let history = stored.get(id).map_or(&[][..], |stored| &stored.history);
            let stored = stored.get(id).filter(|stored| !stored.voucher.is_null());
            let before = stored.map_or(&Value::Null, |stored| &stored.voucher);
            let mut row = Row::read(sheet, record, before, zone);
            match *first_rows.entry(id).or_insert(*number) {
                _ if id.is_empty() => row.refuse("id", "it is empty, and every row needs an id"),
                first if first != *number => {
                    row.refuse("id", format!("{id} is already in row {first}"));
                }
                _ => {}
            }
            spellings.check(&mut row);
            if stored.is_some() {
                plan.notes.extend(edits::note_cancelled(&row, before));
                plan.notes.extend(edits::keep_pause(&mut row, before));
                plan.notes.extend(edits::keep_edits(&mut row, before, history));
            } else if let Some(note) = edits::keep_deleted(id, &row, history) {
                plan.notes.push(note);
                plan.unchanged += 1;
                continue;
            }
            match Step::new(id, row, stored) {
                Ok(Some(step)) => plan.steps.push(step),
                Ok(None) => plan.unchanged += 1,
                Err(of_row) => faults.extend(of_row),
            }
            let kept = sheet.header.columns.iter().filter(|(place, column)| {
                !record.cells.contains_key(place) && could_be_cleared(column, before)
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
