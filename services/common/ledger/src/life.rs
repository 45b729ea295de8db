//! An order's life after confirmation: pay, cancel and refund, and what they share with expiry.
//!
//! Each step changes the order, the stock and the quota together with its event, under the order's
//! lock. Of several steps that race, one wins, and a unit goes back on sale exactly once.

use std::collections::BTreeMap;

use seckill_domain::{
    Event, Order, OrderChange, OrderRefusal, OrderStatus, Quota, Step, TraceContext, VoucherId,
};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    locks::{self, Lock},
    outbox,
    rows::{self, column},
    tx::{Tx, TxSettings},
    vouchers,
};

/// What a change came to.
#[derive(Debug)]
pub enum Changed {
    /// `released` has the voucher's new quota if the unit went back on sale.
    Moved {
        order: Order,
        released: Vec<(VoucherId, Quota)>,
    },
    AlreadyDone(Order),
    Refused(OrderRefusal),
}

impl Ledger {
    /// Changes an order that the caller has just read. It is read again under its lock.
    pub async fn change_order(
        &self,
        seen: Order,
        change: &OrderChange,
        trace: TraceContext,
    ) -> Result<Changed, Error> {
        // States only move forward, so what was true when the order was read is a right answer,
        // and repeats take no lock on the hot row.
        let status = match next_status(seen.clone(), change) {
            Ok(status) => status,
            Err(settled) => return Ok(*settled),
        };
        locks::patiently(|| self.try_change(&seen, change, status, &trace)).await
    }

    async fn try_change(
        &self,
        seen: &Order,
        change: &OrderChange,
        status: OrderStatus,
        trace: &TraceContext,
    ) -> Result<Changed, Error> {
        let tx = self.begin(TxSettings::LOCKING).await?;
        if !status.is_live() {
            self.lock(&tx, Lock::Stock, &[seen.voucher_id.as_str()]).await?;
        }
        let locked =
            rows::order(rows::only(&tx.query(queries::ORDERS_LOCK, &[&seen.id.0]).await?)?)?;
        if let Err(settled) = next_status(locked, change) {
            // The commit is the barrier for what the lock has shown.
            return tx.commit().await.map(|()| *settled);
        }
        let reference = match change {
            OrderChange::Pay { reference } => Some(reference),
            OrderChange::Cancel | OrderChange::Refund => None,
        };
        let moved =
            tx.query(queries::ORDERS_MOVE, &[&seen.id.0, &status.as_str(), &reference]).await?;
        let order = rows::order(rows::only(&moved)?)?;
        let released =
            self.queue_events_and_restock(&tx, std::slice::from_ref(&order), trace).await?;
        tx.commit().await?;
        Ok(Changed::Moved { order, released })
    }

    /// Queues the events of orders that have just moved, and puts the units of those that are no longer
    /// live back on sale. Their vouchers' stock must be locked.
    pub(crate) async fn queue_events_and_restock(
        &self,
        tx: &Tx,
        orders: &[Order],
        trace: &TraceContext,
    ) -> Result<Vec<(VoucherId, Quota)>, Error> {
        let mut events = column(orders, |order| Event::of_order(order, trace.clone()));
        let mut freed: BTreeMap<&str, i64> = BTreeMap::new();
        for order in orders.iter().filter(|order| !order.status.is_live()) {
            *freed.entry(order.voucher_id.as_str()).or_default() += 1;
        }
        let mut released = Vec::new();
        if !freed.is_empty() {
            let (ids, units): (Vec<&str>, Vec<i64>) =
                freed.iter().map(|(id, units)| (*id, *units)).unzip();
            self.lock(tx, Lock::Quota, &ids).await?;
            tx.execute(queries::QUOTA_RELEASE, &[&ids, &units]).await?;
            for (id, voucher) in vouchers::by_ids(tx, &ids).await? {
                events.extend(Event::of_stock(
                    voucher.available - freed[id.as_str()],
                    &voucher,
                    trace,
                ));
                released.push((id, voucher.quota()));
            }
        }
        outbox::append(tx, &events).await?;
        Ok(released)
    }
}

fn next_status(order: Order, change: &OrderChange) -> Result<OrderStatus, Box<Changed>> {
    match order.step(change) {
        Step::MoveTo(status) => Ok(status),
        Step::AlreadyDone => Err(Box::new(Changed::AlreadyDone(order))),
        Step::Refuse(refusal) => Err(Box::new(Changed::Refused(refusal))),
    }
}
