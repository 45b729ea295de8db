//! The histories of orders and vouchers. An entry is written by the transaction of its change.

use std::collections::BTreeMap;

use seckill_domain::{
    Order, OrderId, Voucher, VoucherId,
    history::{self, HistoryEntry},
};
use seckill_schema::queries;
use tokio_postgres::{Row, types::Json};

use crate::{
    Error, Ledger,
    rows::{self, column},
    tx::{Params, Tx, TxSettings},
};

fn actor(tx: &Tx) -> Option<&str> {
    tx.actor.as_ref().map(|actor| actor.user().as_str())
}

pub(crate) async fn add_to_orders(
    tx: &Tx,
    entries: &[(OrderId, HistoryEntry)],
) -> Result<(), Error> {
    insert_of_orders(tx, entries, actor(tx)).await
}

/// Stores the history entries of changes that release 0.1 made. They are derived from the order's
/// own times, so they must be stored before `updated_at` changes again.
pub(crate) async fn keep_implied(tx: &Tx, order: &Order) -> Result<(), Error> {
    let changes = history::implied_by_order(order).into_iter().skip(2);
    insert_of_orders(tx, &changes.map(|entry| (order.id, entry)).collect::<Vec<_>>(), None).await
}

async fn insert_of_orders(
    tx: &Tx,
    entries: &[(OrderId, HistoryEntry)],
    actor: Option<&str>,
) -> Result<(), Error> {
    let params: Params = &[
        &column(entries, |(order, _)| order.0),
        &column(entries, |(_, entry)| entry.version),
        &column(entries, |(_, entry)| entry.at),
        &column(entries, |(_, entry)| &entry.kind),
        &column(entries, |(_, entry)| Json(&entry.changes)),
        &actor,
    ];
    tx.execute(queries::HISTORY_ADD_TO_ORDERS, params).await.map(drop)
}

pub(crate) async fn add_to_voucher(
    tx: &Tx,
    voucher: &Voucher,
    entry: &HistoryEntry,
) -> Result<(), Error> {
    let HistoryEntry { version, at, kind, changes, .. } = entry;
    let params: Params =
        &[&voucher.id.as_str(), version, at, kind, &Json(changes), &actor(tx), &voucher.revision];
    tx.execute(queries::HISTORY_ADD_TO_VOUCHER, params).await.map(drop)
}

impl Ledger {
    /// Up to `limit` entries after version `after`, of an order that the caller has just read.
    pub async fn order_history(
        &self,
        order: &Order,
        after: i64,
        limit: usize,
    ) -> Result<Vec<HistoryEntry>, Error> {
        let params: Params = &[&order.id.0, &after, &(limit as i64)];
        let stored =
            self.read_to_tell(TxSettings::QUICK, queries::HISTORY_OF_ORDER, params).await?;
        merge(history::implied_by_order(order), &stored, after, limit)
    }

    /// The same for a voucher, also one that was deleted. `None` if the id was never used.
    pub async fn voucher_history(
        &self,
        id: &VoucherId,
        after: i64,
        limit: usize,
    ) -> Result<Option<Vec<HistoryEntry>>, Error> {
        let voucher = self.vouchers(std::slice::from_ref(id)).await?.pop();
        let params: Params = &[&id.as_str(), &after, &(limit as i64)];
        let stored =
            self.read_to_tell(TxSettings::QUICK, queries::HISTORY_OF_VOUCHER, params).await?;
        if voucher.is_none() && stored.is_empty() && after == 0 {
            return Ok(None);
        }
        // If a deleted voucher had the same id, the first entry is that voucher's. It must not be
        // derived from this voucher's creation time.
        let is_first = |voucher: &&Voucher| {
            stored.first().is_none_or(|row| {
                rows::get(row, "at").is_ok_and(|at: jiff::Timestamp| at >= voucher.created_at)
            })
        };
        let implied = voucher.as_ref().filter(is_first).map(history::implied_by_voucher);
        merge(implied.unwrap_or_default(), &stored, after, limit).map(Some)
    }
}

fn merge(
    implied: Vec<HistoryEntry>,
    stored: &[Row],
    after: i64,
    limit: usize,
) -> Result<Vec<HistoryEntry>, Error> {
    let stored: Vec<HistoryEntry> = rows::each(stored, |row| {
        Ok(HistoryEntry {
            version: rows::get(row, "version")?,
            at: rows::get(row, "at")?,
            kind: rows::get(row, "type")?,
            by: rows::id_or_null(row, "actor")?,
            changes: rows::get::<Json<_>>(row, "changes")?.0,
        })
    })?;
    let mut by_version = BTreeMap::new();
    by_version.extend(implied.into_iter().chain(stored).map(|entry| (entry.version, entry)));
    Ok(by_version.into_values().filter(|entry| entry.version > after).take(limit).collect())
}
