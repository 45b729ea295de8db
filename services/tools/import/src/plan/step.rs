//! The one request that makes a voucher agree with its row.

use jiff::Timestamp;
use seckill_domain::VoucherEdit;
use seckill_terminal::output::count;
use serde_json::{Value, json};

use super::{Stored, units_sold};
use crate::{
    columns::{self, Column, Presence},
    fault::Fault,
    row::{Row, check_voucher, field, field_mut, top_field},
};

pub struct Step<'a> {
    pub row: usize,
    pub id: &'a str,
    /// None if the voucher is to be created.
    pub stored: Option<&'a Stored>,
    /// The columns that differ, with their new values.
    pub changes: Vec<(&'a Column, Value)>,
    /// The fields that say `(none)`. They are sent even if they are not set, or they could get a default.
    unset: Vec<&'a str>,
}

impl<'a> Step<'a> {
    /// None if the voucher agrees already.
    pub fn new(
        id: &'a str,
        mut row: Row<'a>,
        stored: Option<&'a Stored>,
    ) -> Result<Option<Self>, Vec<Fault>> {
        let unset = row
            .values
            .iter()
            .filter(|(column, value)| value.is_null() && !column.name.contains('.'));
        let unset = unset.map(|&(column, _)| column.name.as_str()).collect();
        let mut step = Self { row: row.number, id, stored, changes: Vec::new(), unset };
        // A test voucher is never listed, so that cell would differ at every run.
        if row.value("test").unwrap_or(&step.before()["test"]) == true {
            row.values.retain(|(column, _)| column.name != "listed");
        }
        let differs =
            |(column, value): &&(&Column, Value)| field(step.before(), &column.name) != value;
        step.changes = row.values.iter().filter(differs).cloned().collect();
        if stored.is_none() || !step.changes.is_empty() {
            step.check(&mut row);
        }
        if !row.faults.is_empty() {
            return Err(row.faults);
        }
        Ok(Some(step).filter(|step| !step.changes.is_empty()))
    }

    /// The stored voucher, or null.
    pub fn before(&self) -> &'a Value {
        self.stored.map_or(&Value::Null, |stored| &stored.voucher)
    }

    /// The body of the POST or the PATCH.
    pub fn body(&self) -> Value {
        let after = self.after();
        let mut body: Value = self.unset.iter().map(|name| (*name, Value::Null)).collect();
        for (column, value) in &self.changes {
            match top_field(&column.name) {
                // The api merges metadata key by key, and replaces every other field whole.
                "metadata" => *field_mut(&mut body, &column.name) = value.clone(),
                top => body[top] = after[top].clone(),
            }
        }
        body
    }

    /// Whether `voucher` has all that this step was to give it.
    pub fn is_done_in(&self, voucher: &Value) -> bool {
        self.changes.iter().all(|(column, value)| field(voucher, &column.name) == value)
    }

    /// The voucher after this step, as the body that would create it.
    pub fn after(&self) -> Value {
        let mut after = json!({});
        for name in columns::names().map(top_field).chain(["metadata"]) {
            after[name] = self.before()[name].clone();
        }
        for (column, value) in &self.changes {
            *field_mut(&mut after, &column.name) = value.clone();
        }
        if after["members"]["scope"].is_null() {
            after["members"] = Value::Null;
        }
        drop_nulls(&mut after);
        after
    }

    /// Finds the faults that depend on several cells, or on the stored voucher.
    fn check(&self, row: &mut Row<'_>) {
        let mut after = self.after();
        // A stand-in for each field that is missing lets the api's check go on to the other faults.
        for (name, stand_in) in [("name", json!("a")), ("total", json!(1))] {
            if after[name].is_null() {
                after[name] = stand_in;
                if !row.is_bad("id") {
                    row.refuse(name, format!("{} is a new voucher, so it needs a {name}", self.id));
                }
            }
        }
        if self.before()["state"] == "cancelled" {
            let changed = self.changes.iter().map(|(column, _)| column.name.as_str());
            for name in
                changed.filter(|name| !VoucherEdit::OPEN_WHEN_CANCELLED.contains(&top_field(name)))
            {
                row.refuse(
                    name,
                    format!("{} is cancelled, so this is fixed; use a new id", self.id),
                );
            }
        }
        let sold = units_sold(self.before());
        if let Some(total) = row.value("total").and_then(Value::as_i64).filter(|n| *n < sold) {
            let cause = format!("{} is below the {} already sold", count(total), count(sold));
            row.refuse("total", cause);
        }
        let has_until = row.value("members.until").is_some_and(|until| !until.is_null());
        if has_until && after["members"].is_null() {
            row.refuse("members.scope", "members.until needs a scope, such as club:gold");
        }
        let is_fixed =
            |column: &Column| column.presence == Presence::Fixed && self.stored.is_some();
        for (column, _) in self.changes.iter().filter(|(column, _)| is_fixed(column)) {
            row.refuse(&column.name, format!("{} exists, so this is fixed; use a new id", self.id));
        }
        if self.stored.is_none() && has_passed(&after["redeem_until"]) {
            row.refuse("redeem_until", "it has passed, so the voucher could never be redeemed");
        }
        if ["first_order", "first_entry"].iter().any(|first| !self.before()[first].is_null()) {
            let changed = self.changes.iter().map(|(column, _)| column.name.as_str());
            for name in changed.filter(|name| matches!(*name, "group" | "one_per")) {
                row.refuse(name, format!("{} has an order or an entry, so this is fixed", self.id));
            }
        }
        self.check_draw(&after, row);
        // The api judges only a source that is new.
        if after["seed_source"].is_string() && after["seed_source"] == self.before()["seed_source"]
        {
            after["seed_source"] = json!("a");
        }
        // Where a cell is bad, `after` still has the stored value. It is dropped here, so that no
        // conflict is reported with a value that the row meant to replace.
        for name in columns::names().filter(|name| row.is_bad(name)) {
            if !matches!(top_field(name), "name" | "total") {
                after[top_field(name)] = Value::Null;
            }
        }
        drop_nulls(&mut after);
        if let Err((path, cause)) = check_voucher(&after) {
            row.refuse(&path, cause);
        }
    }

    /// The rules of a draw that depend on the time, or on who has entered.
    fn check_draw(&self, after: &Value, row: &mut Row<'_>) {
        let mut changed = self.changes.iter().map(|(column, _)| column.name.as_str());
        let Some(name) = changed.find(|name| matches!(*name, "line" | "seed_source" | "starts_at"))
        else {
            return;
        };
        let first_entry = &self.before()["first_entry"];
        if !first_entry["ticket"].is_null() {
            row.refuse(name, format!("the draw of {} has tickets, so this is fixed", self.id));
        } else if after["line"] == "draw" && !first_entry.is_null() {
            row.refuse(
                name,
                format!("buyers have queued for {}, so it cannot get a draw", self.id),
            );
        } else if after["line"] == "draw" && has_passed(&after["starts_at"]) {
            row.refuse("starts_at", "a draw needs a starts_at in the future");
        }
    }
}

fn has_passed(time: &Value) -> bool {
    time.as_str()
        .and_then(|time| time.parse::<Timestamp>().ok())
        .is_some_and(|time| Timestamp::now() >= time)
}

fn drop_nulls(value: &mut Value) {
    if let Value::Object(fields) = value {
        fields.retain(|_, value| !value.is_null());
        fields.values_mut().for_each(drop_nulls);
    }
}
