//! Letter case counts in an id. Two spellings of a group would let a buyer have an order in each, and a
//! store's tills would refuse the vouchers that have its other spelling.

use std::collections::HashMap;

use serde_json::Value;

use crate::row::Row;

/// How each id of a column was first written, and in which row.
#[derive(Default)]
pub struct Spellings(HashMap<(&'static str, String), (String, usize)>);

impl Spellings {
    pub fn check(&mut self, row: &mut Row<'_>) {
        for column in ["group", "stores"] {
            let ids = match row.value(column).cloned() {
                Some(Value::Array(ids)) => ids,
                one => Vec::from_iter(one),
            };
            for id in ids.iter().filter_map(Value::as_str) {
                let seen = self.0.entry((column, id.to_lowercase()));
                let (first, number) = seen.or_insert((id.into(), row.number));
                if first != id {
                    let cause =
                        format!("{id} is written {first} in row {number}; write them alike");
                    row.refuse(column, cause);
                }
            }
        }
    }
}
