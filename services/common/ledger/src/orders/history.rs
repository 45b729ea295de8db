//! The histories of orders and vouchers. An entry is written by the transaction of its change.

use seckill_domain::{
    Order, Record, StoreId, UserId, Voucher, VoucherId,
    history::{self, HistoryEntry, Place},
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

pub(crate) async fn add_to_orders(tx: &Tx, records: &[Record]) -> Result<(), Error> {
    let moved = column(records, |it| it.movement.as_ref().map(|moved| (moved, &it.order)));
    let amounts = column(&moved, |it| it.and_then(|(moved, _)| moved.amount));
    let params: Params = &[
        &column(records, |it| it.order.id.0),
        &column(records, |it| it.entry.version),
        &column(records, |it| it.entry.note),
        &column(records, |it| it.entry.at),
        &column(records, |it| &it.entry.kind),
        &column(records, |it| Json(&it.entry.changes)),
        &column(records, |it| it.entry.by.as_ref().map(UserId::as_str)),
        &column(&moved, |it| it.map(|(moved, _)| moved.kind.as_str())),
        &column(&moved, |it| it.map(|(_, order)| order.voucher_id.as_str())),
        &column(&moved, |it| it.map(|(moved, _)| moved.quantity)),
        &column(&amounts, |it| it.map(|price| price.amount)),
        &column(&amounts, |it| it.map(|price| price.currency.as_str())),
        &column(&moved, |it| it.and_then(|(moved, _)| moved.reference.as_deref())),
        &column(&moved, |it| it.and_then(|(moved, _)| moved.store.as_ref().map(StoreId::as_str))),
        &column(&moved, |it| it.map(|(moved, _)| moved.restocked)),
        &column(&moved, |it| it.and_then(|(moved, _)| moved.undoes)),
        &column(&moved, |it| it.map(|(_, order)| order.test)),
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
        &tx.actor.as_ref().map(|actor| actor.user().as_str()),
        &voucher.counters.revision,
    ];
    tx.execute(queries::HISTORY_ADD_TO_VOUCHER, params).await.map(drop)
}

impl Ledger {
    /// Up to `limit` entries after `after`, of an order that the caller has just read.
    pub async fn order_history(
        &self,
        order: &Order,
        after: Place,
        limit: usize,
    ) -> Result<Vec<HistoryEntry>, Error> {
        let params: Params = &[&order.id.0, &after.version, &after.note, &(limit as i64)];
        let stored =
            self.read_to_tell(TxSettings::QUICK, queries::HISTORY_OF_ORDER, params).await?;
        let mut entries: Vec<HistoryEntry> = rows::each(&stored, entry)?;
        // A grant has stored its own first entry.
        entries
            .extend(history::implied_by_order(order).into_iter().filter(|it| it.place() > after));
        entries.sort_by_key(HistoryEntry::place);
        entries.dedup_by_key(|entry| entry.place());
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
        note: rows::get(row, "note")?,
        at: rows::get(row, "at")?,
        kind: rows::get(row, "type")?,
        by: rows::id_or_null(row, "actor")?,
        changes: rows::get::<Json<_>>(row, "changes")?.0,
    })
}
