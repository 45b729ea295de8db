//! The line's transactions. Each takes the quota's lock, as a purchase does, and holds it for a bounded
//! amount of work. This file has what they share.

mod draw;
mod drawing;
mod enter;
mod leave;
mod read;
mod serve;

use std::collections::BTreeMap;

use seckill_domain::{
    Order, Voucher, VoucherId,
    line::{Entry, Front},
};
use seckill_schema::queries;
use tokio_postgres::Row;

pub use draw::DueDraw;
pub(crate) use draw::follow_terms;
pub use enter::Entrance;
pub use leave::Leaver;
pub(crate) use leave::erase;
pub use serve::{DueLine, LineDelays, Serving};

use crate::{
    Error,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx},
    },
};

/// The ranks in one row of `draw_pages`. The statements that read it have the same number.
const PAGE_RANKS: i64 = 1_000;

/// One for each pair of voucher and user, in their order.
pub(crate) async fn read_entries(
    tx: &Tx,
    wanted: &[(&str, &str)],
) -> Result<Vec<Option<Entry>>, Error> {
    let (vouchers, users): (Vec<&str>, Vec<&str>) = wanted.iter().copied().unzip();
    let mut entries = vec![None; wanted.len()];
    for row in tx.query(queries::LINE_ENTRIES, &[&vouchers, &users]).await? {
        entries[rows::index(&row)?] = Some(rows::entry(&row)?);
    }
    Ok(entries)
}

async fn save_entries(tx: &Tx, entries: &[Entry]) -> Result<(), Error> {
    if entries.is_empty() {
        return Ok(());
    }
    let params: Params = &[
        &column(entries, |entry| entry.voucher_id.as_str()),
        &column(entries, |entry| entry.user_id.as_str()),
        &column(entries, |entry| entry.wish.quantity),
        &column(entries, |entry| entry.wish.replaces.map(|order| order.0)),
        &column(entries, |entry| entry.status.as_str()),
        &column(entries, |entry| entry.ticket),
        &column(entries, |entry| entry.place),
        &column(entries, |entry| entry.order_id.map(|order| order.0)),
        &column(entries, |entry| entry.created_at),
        &column(entries, |entry| entry.version),
    ];
    tx.execute(queries::LINE_SAVE_ENTRIES, params).await.map(drop)
}

/// Notes on the waiting entries of these orders' buyers that they are served.
pub(crate) async fn mark_served(tx: &Tx, orders: Vec<&Order>) -> Result<(), Error> {
    if orders.is_empty() {
        return Ok(());
    }
    let params: Params = &[
        &column(&orders, |order| order.voucher_id.as_str()),
        &column(&orders, |order| order.user_id.as_str()),
        &column(&orders, |order| order.id.0),
    ];
    tx.execute(queries::LINE_MARK_SERVED, params).await.map(drop)
}

/// Reads the rows of `line/fronts`, which were found together with `vouchers`.
fn fronts(
    found: &[Row],
    vouchers: &BTreeMap<VoucherId, Voucher>,
) -> Result<BTreeMap<VoucherId, Front>, Error> {
    let mut fronts = BTreeMap::new();
    for row in found {
        if let Some(voucher) = vouchers.get(&rows::id(row, "voucher_id")?) {
            fronts.insert(voucher.id.clone(), front(row, voucher)?);
        }
    }
    Ok(fronts)
}

async fn read_front(tx: &Tx, voucher: &Voucher) -> Result<Front, Error> {
    let found = tx.query(queries::LINE_FRONTS, &[&&[voucher.id.as_str()][..]]).await?;
    front(rows::only(&found)?, voucher)
}

fn front(row: &Row, voucher: &Voucher) -> Result<Front, Error> {
    let stored = rows::get::<Option<i64>>(row, "first_place")?;
    let first_not_stored = voucher.line.last_stored_place().saturating_add(1);
    Ok(Front {
        commitment: rows::get(row, "commitment")?,
        first_place: stored.unwrap_or(voucher.line.next_place()).min(first_not_stored),
    })
}
