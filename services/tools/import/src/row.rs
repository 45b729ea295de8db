//! One row as the values that it gives to a voucher's fields, checked by the api's own rules.

use jiff::tz::TimeZone;
use seckill_domain::half_width;
use serde_json::{Value, json};

use super::{
    cells::{self, Context},
    columns::{Column, Kind},
    fault::{Fault, quoted},
    sheet::Sheet,
    table::Record,
};

pub struct Row<'a> {
    pub number: usize,
    /// The good cells. A null clears its field.
    pub values: Vec<(&'a Column, Value)>,
    pub faults: Vec<Fault>,
}

impl<'a> Row<'a> {
    /// `stored` is the voucher that has the row's id, or null.
    pub fn read(
        sheet: &'a Sheet,
        record: &Record,
        stored: &Value,
        zone: Option<&TimeZone>,
    ) -> Self {
        let mut row = Self { number: record.number, values: Vec::new(), faults: Vec::new() };
        let stored_currency = cells::currency_of(&stored["price"]);
        let code = half_width(sheet.cell(record, "currency"));
        let currency = if code.is_empty() { stored_currency } else { code.parse().ok() };
        let is_code_bad =
            currency.is_none() && !code.is_empty() && !code.eq_ignore_ascii_case(cells::NONE);
        for (place, column) in &sheet.header.columns {
            let Some(cell) = record.cells.get(place) else { continue };
            let context = Context { zone, currency };
            let read = match cells::read(cell, column, context) {
                // The fault is in the currency's cell, and the price cannot be judged without it.
                Err(_) if column.kind == Kind::Price && is_code_bad => continue,
                Ok(_) if column.kind == Kind::Currency => continue,
                read => read.and_then(|value| check_alone(column, value)),
            };
            match read {
                Ok(value) => row.values.push((column, value)),
                Err(cause) => row.refuse(&column.name, format!("{} {cause}", quoted(cell.text()))),
            }
        }
        if currency != stored_currency && sheet.cell(record, "price").is_empty() && !is_code_bad {
            let cause = match stored_currency {
                Some(_) => "a change of currency needs the price too",
                None => "it is empty, though there is a currency; write 0 if the voucher is free",
            };
            row.refuse("price", cause);
        }
        row
    }

    pub fn value(&self, name: &str) -> Option<&Value> {
        self.values.iter().find(|(column, _)| column.name == name).map(|(_, value)| value)
    }

    pub fn is_bad(&self, name: &str) -> bool {
        self.faults.iter().any(|fault| fault.column.as_deref() == Some(name))
    }

    /// A cell gets one fault, since a second would only follow from the first.
    pub fn refuse(&mut self, name: &str, cause: impl Into<String>) {
        if !self.is_bad(name) {
            self.faults.push(Fault::in_cell(self.number, name, cause));
        }
    }
}

/// The api reports only a body's first fault, so each cell is tried in a voucher that has no other.
fn check_alone(column: &Column, value: Value) -> Result<Value, String> {
    if value.is_null() {
        return Ok(value);
    }
    let mut voucher = json!({ "name": "a", "total": 1 });
    if column.name.starts_with("members.") {
        voucher["members"] = json!({ "scope": "a" });
    }
    *field_mut(&mut voucher, &column.name) = value.clone();
    match check_voucher(&voucher) {
        // A fault in another field depends on more cells, and is left to the check of the whole row.
        Err((path, cause)) if top_field(&path) == top_field(&column.name) => {
            Err(format!("is refused: {cause}"))
        }
        _ => Ok(value),
    }
}

/// The api's own check of a new voucher. Its cause may end with a line and a column of the JSON,
/// which a reader would take for a place in the file.
pub fn check_voucher(voucher: &Value) -> Result<(), (String, String)> {
    seckill_api::check_new_voucher(voucher).map_err(|(path, cause)| {
        (path, cause.rsplit_once(" at line ").map_or(&*cause, |(cause, _)| cause).into())
    })
}

/// The field of the voucher that a column is, or is part of.
pub fn top_field(name: &str) -> &str {
    name.split_once('.').map_or(name, |(top, _)| top)
}

/// A column's value in a voucher's JSON. Only the first dot counts, since a key may have more.
pub fn field<'v>(voucher: &'v Value, name: &str) -> &'v Value {
    match name.split_once('.') {
        Some((top, key)) => &voucher[top][key],
        None => &voucher[name],
    }
}

pub fn field_mut<'v>(voucher: &'v mut Value, name: &str) -> &'v mut Value {
    match name.split_once('.') {
        Some((top, key)) => &mut voucher[top][key],
        None => &mut voucher[name],
    }
}
