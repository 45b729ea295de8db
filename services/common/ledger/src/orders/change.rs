//! An order's life after confirmation: pay, cancel and refund, and what they share with expiry.
//!
//! Each step changes the order, the stock and the quota together with its event and its history, under
//! the order's lock. Of several steps that race, one wins, and a unit goes back on sale exactly once.

use std::collections::BTreeMap;

use jiff::Timestamp;
use seckill_domain::{
    Circumstances, Event, EventKind, Order, OrderChange, OrderId, OrderRefusal, OrderStatus, Step,
    TraceContext, Voucher, history::HistoryEntry,
};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    orders::history,
    outbox,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings, in_order},
    },
    sale::{
        self,
        locks::{self, Lock},
    },
};

/// The result of a request to change an order.
#[derive(Debug)]
pub enum Changed {
    /// `released` has the voucher if the order is no longer live.
    Moved {
        order: Order,
        released: Vec<Voucher>,
    },
    AlreadyDone(Order),
    Refused(OrderRefusal),
}

/// A change of an order whose event and history entry are still to be stored.
pub(crate) struct Move {
    kind: EventKind,
    pub entry: HistoryEntry,
    order: Order,
    /// The order was live before, and is not now.
    ends_order: bool,
}

impl Move {
    pub(crate) fn new(kind: EventKind, before: &Order, order: Order) -> Self {
        let ends_order = before.status.is_live() && !order.status.is_live();
        Self { kind, entry: HistoryEntry::of_order(kind, Some(before), &order), order, ends_order }
    }

    pub(crate) fn to_status(before: Order, order: Order) -> Self {
        let is_new = order.status != before.status;
        Self::new(
            if is_new { EventKind::of_status(order.status) } else { EventKind::OrderUpdated },
            &before,
            order,
        )
    }
}

impl Ledger {
    /// Changes an order that the caller has just read. It is read again under its lock.
    pub async fn change_order(
        &self,
        seen: Order,
        change: &OrderChange,
        trace: TraceContext,
    ) -> Result<Changed, Error> {
        // An order never returns to an earlier state. So if the order that the caller read already
        // gives a refusal or a repeat, that answer is correct, and no lock on the busy stock row is
        // needed.
        let changed = match next_status(&seen, change) {
            Ok(status) => {
                locks::patiently(|| self.try_change(&seen, change, status, &trace)).await?
            }
            Err(settled) => *settled,
        };
        match (change, &changed) {
            (OrderChange::Pay { reference }, Changed::Refused(OrderRefusal::Paid)) => {
                self.write(queries::ORDERS_REFUSE_PAYMENT, &[&seen.id.0, reference]).await?;
            }
            // The answer must be true: an order that refuses its payment as too late has expired.
            (OrderChange::Pay { .. }, Changed::Refused(OrderRefusal::Expired)) => {
                let expiry = Box::pin(self.change_order(seen, &OrderChange::Expire, trace)).await?;
                if !matches!(expiry, Changed::Moved { .. }) {
                    return Ok(expiry);
                }
            }
            _ => {}
        }
        Ok(changed)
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
        let params: Params = &[&seen.id.0, &seen.voucher_id.as_str()];
        let ((locked, now), found) =
            in_order(lock_order(&tx, seen.id), tx.query(queries::ORDERS_CIRCUMSTANCES, params))
                .await?;
        let circumstances = Circumstances {
            now,
            redeem_until: rows::get(rows::only(&found)?, "redeem_until")?,
            has_refused_payment: rows::get(rows::only(&found)?, "has_refused_payment")?,
        };
        let objection = locked.objection(change, circumstances).map(Changed::Refused).map(Box::new);
        if let Some(settled) = next_status(&locked, change).err().or(objection) {
            // The answer depends on the row that was just read. The commit is the barrier that
            // makes sure that the standby has it.
            return tx.commit().await.map(|()| *settled);
        }
        let order = locked.moved(change, status, now);
        let moves = [Move::to_status(locked, order.clone())];
        let ((), released) =
            tokio::try_join!(save(&tx, &order), self.record_moves(&tx, &moves, trace))?;
        tx.commit().await?;
        Ok(Changed::Moved { order, released })
    }

    /// Stores the events and the history of orders that have just changed. If an order is no longer
    /// live, its units go back on sale unless they were written off. The caller must then hold the
    /// stock's lock of that order's voucher.
    pub(crate) async fn record_moves(
        &self,
        tx: &Tx,
        moves: &[Move],
        trace: &TraceContext,
    ) -> Result<Vec<Voucher>, Error> {
        let entries = column(moves, |it| (it.order.id, it.entry.clone()));
        let events = column(moves, |it| Event::of_order(it.kind, &it.order, trace.clone()));
        tokio::try_join!(history::add_to_orders(tx, &entries), outbox::append(tx, &events))?;
        let ended: Vec<&Order> =
            moves.iter().filter(|it| it.ends_order).map(|it| &it.order).collect();
        if ended.is_empty() { Ok(Vec::new()) } else { self.restock(tx, &ended, trace).await }
    }

    async fn restock(
        &self,
        tx: &Tx,
        ended: &[&Order],
        trace: &TraceContext,
    ) -> Result<Vec<Voucher>, Error> {
        let mut units: BTreeMap<&str, (i64, i64)> = BTreeMap::new();
        for order in ended {
            let (freed, written_off) = units.entry(order.voucher_id.as_str()).or_default();
            *freed += i64::from(order.quantity - order.written_off);
            *written_off += i64::from(order.written_off);
        }
        let (ids, freed): (Vec<&str>, Vec<i64>) =
            units.iter().map(|(id, units)| (*id, units.0)).unzip();
        self.lock(tx, Lock::Quota, &ids).await?;
        let (mut vouchers, mut events) = (sale::by_ids(tx, &ids).await?, Vec::new());
        for (id, voucher) in &mut vouchers {
            let ((freed, written_off), was_available) =
                (units[id.as_str()], voucher.counters.available);
            voucher.counters.available += freed;
            voucher.counters.written_off += written_off;
            let news = voucher.changed(was_available);
            events.extend(news.map(|kind| Event::of_voucher(kind, voucher, trace.clone())));
        }
        let (changed, params): (Vec<_>, Params) = (vouchers.values().collect(), &[&ids, &freed]);
        tokio::try_join!(
            tx.execute(queries::STOCK_INCREMENT, params),
            sale::save_counters(tx, &changed),
            outbox::append(tx, &events)
        )?;
        Ok(vouchers.into_values().collect())
    }
}

/// Locks a confirmed order, and returns it with the time. The commit is then a barrier.
pub(crate) async fn lock_order(tx: &Tx, id: OrderId) -> Result<(Order, Timestamp), Error> {
    if let Some(row) = tx.query(queries::ORDERS_LOCK, &[&id.0]).await?.first() {
        return Ok((rows::order(row)?, rows::get(row, "now")?));
    }
    // A later order has replaced it, so it is dead and no caller can change it.
    let params: Params = &[&&[id.0][..]];
    let (found, _) = tokio::try_join!(
        tx.query(queries::ORDERS_BY_IDS, params),
        tx.query(queries::SERVER_BARRIER, &[])
    )?;
    let order = rows::order(rows::only(&found)?)?;
    let updated_at = order.updated_at;
    Ok((order, updated_at))
}

pub(crate) async fn save(tx: &Tx, order: &Order) -> Result<(), Error> {
    let Order {
        id,
        status,
        version,
        updated_at,
        pay_by,
        paid_at,
        payment_reference,
        redeemed,
        written_off,
        ..
    } = order;
    let params: Params = &[
        &id.0,
        &status.as_str(),
        version,
        updated_at,
        pay_by,
        paid_at,
        payment_reference,
        redeemed,
        written_off,
    ];
    tx.execute(queries::ORDERS_SAVE, params).await.map(drop)
}

fn next_status(order: &Order, change: &OrderChange) -> Result<OrderStatus, Box<Changed>> {
    match order.step(change) {
        Step::MoveTo(status) => Ok(status),
        Step::AlreadyDone => Err(Box::new(Changed::AlreadyDone(order.clone()))),
        Step::Refuse(refusal) => Err(Box::new(Changed::Refused(refusal))),
    }
}
