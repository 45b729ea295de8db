//! Reads the journal, which is a part of the orders' histories.

use std::collections::HashMap;

use jiff::{Timestamp, civil::Date};
use seckill_domain::{
    Currency, OrderId, StoreId, VoucherId,
    history::Place,
    journal::{Cursor, Entry, Movement, MovementKind},
};
use seckill_schema::queries::{self, Query};
use tokio_postgres::{Row, error::SqlState};

use crate::{
    Error, Ledger,
    postgres::{
        barrier::Unproven,
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

/// Which entries to list or to sum up.
#[derive(Debug, Clone, Default)]
pub struct JournalSearch {
    pub from: Option<Timestamp>,
    pub before: Option<Timestamp>,
    pub kind: Option<MovementKind>,
    pub voucher: Option<VoucherId>,
    pub store: Option<StoreId>,
    pub reference: Option<String>,
}

/// What sums are kept apart by, beside their type and their currency.
#[derive(Debug, Clone, Default)]
pub struct Grouping {
    /// By the days of this time zone.
    pub day_in: Option<String>,
    pub store: bool,
    pub voucher: bool,
}

#[derive(Debug, Clone)]
pub struct Total {
    pub day: Option<Date>,
    pub store: Option<StoreId>,
    pub voucher: Option<VoucherId>,
    pub kind: MovementKind,
    pub entries: i64,
    pub quantity: i64,
    /// `None` for orders that have no price.
    pub amount: Option<(i128, Currency)>,
}

impl Ledger {
    /// Up to `limit` entries after `after`, oldest first.
    pub async fn journal_page(
        &self,
        search: &JournalSearch,
        after: Option<Cursor>,
        limit: usize,
    ) -> Result<Vec<Entry>, Error> {
        let found =
            self.search(queries::JOURNAL_PAGE, search, after, Some(limit as i64), &[]).await?;
        rows::each(&found.prove(self).await?, entry)
    }

    /// Up to `limit` sums, from one snapshot. `None` if Postgres does not know the time zone.
    pub async fn journal_totals(
        &self,
        search: &JournalSearch,
        by: &Grouping,
        limit: usize,
    ) -> Result<Option<Vec<Total>>, Error> {
        let grouping: Params = &[&by.day_in, &by.store, &by.voucher, &(limit as i64)];
        match self.search(queries::JOURNAL_TOTALS, search, None, None, grouping).await {
            Err(error) if error.has_state(&SqlState::INVALID_PARAMETER_VALUE) => Ok(None),
            found => rows::each(&found?.prove_sums(self).await?, total).map(Some),
        }
    }

    async fn search(
        &self,
        query: Query,
        search: &JournalSearch,
        after: Option<Cursor>,
        limit: Option<i64>,
        further: Params<'_>,
    ) -> Result<Unproven, Error> {
        let kinds = search.kind.as_ref().map_or(MovementKind::ALL, std::slice::from_ref);
        let start = Cursor {
            at: search.from.unwrap_or_default(),
            order: OrderId(uuid::Uuid::nil()),
            place: Place::default(),
        };
        let after = after.filter(|after| after.at >= start.at).unwrap_or(start);
        let params: Params = &[
            &column(kinds, |kind| kind.as_str()),
            &search.voucher.as_ref().map(VoucherId::as_str),
            &search.store.as_ref().map(StoreId::as_str),
            &search.reference,
            &after.at,
            &after.order.0,
            &after.place.version,
            &after.place.note,
            &search.before.unwrap_or(rows::FAR_FUTURE),
            &limit,
        ];
        self.read_unproven(TxSettings::BROWSE, query, &[params, further].concat()).await
    }
}

fn total(row: &Row) -> Result<Total, Error> {
    Ok(Total {
        day: rows::get(row, "day")?,
        store: rows::id_or_null(row, "store")?,
        voucher: rows::id_or_null(row, "voucher_id")?,
        kind: rows::id(row, "movement")?,
        entries: rows::get(row, "entries")?,
        quantity: rows::get(row, "quantity")?,
        amount: rows::id_or_null(row, "amount")?.zip(rows::id_or_null(row, "currency")?),
    })
}

/// Each order's entries, oldest first, and the number of its last note.
pub(super) async fn of_orders(
    tx: &Tx,
    orders: &[OrderId],
) -> Result<HashMap<OrderId, (Vec<Entry>, i32)>, Error> {
    let mut found: HashMap<OrderId, (Vec<Entry>, i32)> = HashMap::new();
    for row in &tx.query(queries::JOURNAL_OF_ORDERS, &[&column(orders, |id| id.0)]).await? {
        let (entries, notes) = found.entry(rows::order_id(row, "order_id")?).or_default();
        *notes = rows::get::<i32>(row, "note")?.max(*notes);
        entries.extend(unless_note(row)?);
    }
    Ok(found)
}

/// A row of `journal/of_orders`, unless nothing has moved by it.
pub(super) fn unless_note(row: &Row) -> Result<Option<Entry>, Error> {
    rows::get::<Option<&str>>(row, "movement")?.map(|_| entry(row)).transpose()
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
