//! The histories of orders and vouchers. An entry is written by the transaction of its change.

use seckill_domain::{
    Order, OrderId, Voucher, VoucherId,
    history::{self, HistoryEntry},
};
use seckill_schema::queries;
use tokio_postgres::{Row, types::Json};

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

fn actor(tx: &Tx) -> Option<&str> {
    tx.actor.as_ref().map(|actor| actor.user().as_str())
}

pub(crate) async fn add_to_orders(
    tx: &Tx,
    entries: &[(OrderId, HistoryEntry)],
) -> Result<(), Error> {
    let params: Params = &[
        &column(entries, |(order, _)| order.0),
        &column(entries, |(_, entry)| entry.version),
        &column(entries, |(_, entry)| entry.at),
        &column(entries, |(_, entry)| &entry.kind),
        &column(entries, |(_, entry)| Json(&entry.changes)),
        &actor(tx),
    ];
    tx.execute(queries::HISTORY_ADD_TO_ORDERS, params).await.map(drop)
}

pub(crate) async fn add_to_voucher(
    tx: &Tx,
    voucher: &Voucher,
    entry: &HistoryEntry,
) -> Result<(), Error> {
    let HistoryEntry { version, at, kind, changes, .. } = entry;
    let params: Params = &[
        &voucher.id.as_str(),
        version,
        at,
        kind,
        &Json(changes),
        &actor(tx),
        &voucher.counters.revision,
    ];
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
        let mut entries: Vec<HistoryEntry> = rows::each(&stored, entry)?;
        // A grant has stored its own first entry.
        entries
            .extend(history::implied_by_order(order).into_iter().filter(|it| it.version > after));
        entries.sort_by_key(|entry| entry.version);
        entries.dedup_by_key(|entry| entry.version);
        entries.truncate(limit);
        Ok(entries)
    }

    /// The same for a voucher, also one that was deleted. `None` if the id was never used.
    pub async fn voucher_history(
        &self,
        id: &VoucherId,
        after: i64,
        limit: usize,
    ) -> Result<Option<Vec<HistoryEntry>>, Error> {
        let params: Params = &[&id.as_str(), &after, &(limit as i64)];
        let stored =
            self.read_to_tell(TxSettings::QUICK, queries::HISTORY_OF_VOUCHER, params).await?;
        (after > 0 || !stored.is_empty()).then(|| rows::each(&stored, entry)).transpose()
    }
}

fn entry(row: &Row) -> Result<HistoryEntry, Error> {
    Ok(HistoryEntry {
        version: rows::get(row, "version")?,
        at: rows::get(row, "at")?,
        kind: rows::get(row, "type")?,
        by: rows::id_or_null(row, "actor")?,
        changes: rows::get::<Json<_>>(row, "changes")?.0,
    })
}
