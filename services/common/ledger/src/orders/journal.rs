//! Reads the journal, which is a part of the orders' histories.

use std::collections::HashMap;

use seckill_domain::{
    OrderId,
    history::Place,
    journal::{Entry, Movement},
};
use seckill_schema::queries;
use tokio_postgres::Row;

use crate::{
    Error,
    postgres::{
        rows::{self, column},
        tx::Tx,
    },
};

/// Each order's entries, oldest first, and the number of its last note.
pub(super) async fn of_orders(
    tx: &Tx,
    orders: &[OrderId],
) -> Result<HashMap<OrderId, (Vec<Entry>, i32)>, Error> {
    let mut found: HashMap<OrderId, (Vec<Entry>, i32)> = HashMap::new();
    for row in &tx.query(queries::JOURNAL_OF_ORDERS, &[&column(orders, |id| id.0)]).await? {
        let (entries, notes) = found.entry(rows::order_id(row, "order_id")?).or_default();
        *notes = rows::get::<i32>(row, "note")?.max(*notes);
        if rows::get::<Option<&str>>(row, "movement")?.is_some() {
            entries.push(entry(row)?);
        }
    }
    Ok(found)
}

fn entry(row: &Row) -> Result<Entry, Error> {
    Ok(Entry {
        order: rows::order_id(row, "order_id")?,
        voucher: rows::id(row, "voucher_id")?,
        place: Place { version: rows::get(row, "version")?, note: rows::get(row, "note")? },
        at: rows::get(row, "at")?,
        by: rows::id_or_null(row, "actor")?,
        movement: Movement {
            kind: rows::id(row, "movement")?,
            quantity: rows::get(row, "quantity")?,
            amount: rows::price(row, "amount", "currency")?,
            reference: rows::get(row, "reference")?,
            store: rows::id_or_null(row, "store")?,
            restocked: rows::get(row, "restocked")?,
            undoes: rows::get(row, "undoes")?,
        },
    })
}
