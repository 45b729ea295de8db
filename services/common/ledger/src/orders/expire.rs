//! Expires unpaid orders in batches, passing over vouchers and orders that someone keeps locked.

use std::sync::LazyLock;

use jiff::Timestamp;
use seckill_domain::{EventKind, Order, OrderStatus, Record, TraceContext, Voucher, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, TxSettings, in_order},
    },
    sale::{
        self,
        locks::{self, Lock},
    },
};

/// One batch of expiry.
#[derive(Debug, Default)]
pub struct Expired {
    /// How many orders were due, counting those that were paid or cancelled at the last moment.
    pub due: usize,
    pub orders: Vec<Order>,
    pub released: Vec<Voucher>,
    /// Set if no order with a `pay_by` up to this time was left over.
    pub done_up_to: Option<Timestamp>,
}

impl Ledger {
    /// Expires up to `limit` unpaid orders whose time is up, among those with a `pay_by` after `after`.
    /// `trace` is asked only if there are any.
    pub async fn expire_orders(
        &self,
        after: Option<Timestamp>,
        limit: usize,
        trace: impl FnOnce() -> TraceContext,
    ) -> Result<Expired, Error> {
        let (trace, mut passed_over) = (LazyLock::new(trace), Vec::new());
        loop {
            match locks::without_waiting(|| self.expire_batch(after, &passed_over, limit, &trace))
                .await
            {
                Err(Error::Locked(vouchers)) => passed_over.extend(vouchers),
                result => return result,
            }
        }
    }

    async fn expire_batch(
        &self,
        after: Option<Timestamp>,
        passed_over: &[VoucherId],
        limit: usize,
        trace: &LazyLock<TraceContext, impl FnOnce() -> TraceContext>,
    ) -> Result<Expired, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        let keep_out = tx.execute(queries::HALT_KEEP_OUT, &[]);
        let (_, found) = in_order(keep_out, tx.query(queries::ORDERS_EXPIRY_TIME, &[])).await?;
        let Some(up_to) = rows::get::<Option<Timestamp>>(rows::only(&found)?, "up_to")? else {
            return tx.rollback().await.map(|()| Expired::default());
        };
        let params: Params =
            &[&after, &up_to, &column(passed_over, VoucherId::as_str), &(limit as i64)];
        let due: Vec<(uuid::Uuid, VoucherId)> =
            rows::each(&tx.query(queries::ORDERS_DUE, params).await?, |row| {
                Ok((rows::get(row, "id")?, rows::id(row, "voucher_id")?))
            })?;
        let done_up_to = (passed_over.is_empty() && due.len() < limit).then_some(up_to);
        if due.is_empty() {
            return tx.rollback().await.map(|()| Expired { done_up_to, ..Expired::default() });
        }
        self.lock(&tx, Lock::Stock, &sale::distinct(due.iter().map(|due| &due.1))).await?;
        let ids = column(&due, |due| due.0);
        let (extended, expired) = in_order(
            tx.query(queries::ORDERS_MAKE_UP_FOR_HALTS, &[&ids]),
            tx.query(queries::ORDERS_EXPIRE, &[&ids, &up_to]),
        )
        .await?;
        let author = tx.author(trace);
        let mut records: Vec<Record> = rows::each(&extended, |row| {
            let after = rows::order(row)?;
            let before = Order { pay_by: rows::get(row, "old_pay_by")?, ..after.clone() };
            Ok(Record::new(EventKind::OrderUpdated, &before, after, &author))
        })?;
        let orders: Vec<Order> = rows::each(&expired, rows::order)?;
        if orders.is_empty() && records.is_empty() && due.len() == limit {
            // Every order of this batch is locked. Unless their vouchers are skipped, the same
            // batch would be found every time and no other order would expire.
            tx.rollback().await?;
            return Err(Error::Locked(due.into_iter().map(|due| due.1).collect()));
        }
        records.extend(orders.iter().map(|after| {
            let before = Order { status: OrderStatus::Confirmed, ..after.clone() };
            Record::new(EventKind::OrderExpired, &before, after.clone(), &author)
        }));
        let released = self.store_records(&tx, &records).await?;
        tx.commit().await?;
        let done_up_to = done_up_to.filter(|_| orders.len() == due.len());
        Ok(Expired { due: due.len(), orders, released, done_up_to })
    }
}
