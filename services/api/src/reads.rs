//! The reads that a whole crowd may ask for, and that must be current: orders, entries and draws.

use std::{collections::HashMap, time::Duration};

use backon::ExponentialBuilder;
use moka::sync::Cache;
use seckill_domain::{
    Order, OrderId, OrderStatus, UserId, VoucherId, deadlines,
    line::{EntryStatus, draw::Record},
    published::Entry,
};
use seckill_ledger::{Error, Ledger};
use tokio::sync::OwnedSemaphorePermit;

use crate::{auth::Caller, capacity, lookup::Lookup, problem::Code, request, workers::Workers};

/// The pauses grow slowly, because most orders are confirmed within the first few.
const ORDER_PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(20))
    .with_factor(1.25)
    .with_max_delay(Duration::from_millis(500));
/// A line is long and slow, so those who wait in it look less often.
const ENTRY_PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(100))
    .with_factor(1.5)
    .with_max_delay(Duration::from_secs(1));
const STATUS_GAP: Duration = Duration::from_millis(10);
const DRAW_GAP: Duration = Duration::from_millis(50);
const MAX_DEAD_ORDERS: u64 = 100_000;

pub(crate) struct Reads {
    orders: Lookup<OrderId, Order>,
    /// For staff and back ends, who must not queue behind a crowd that polls.
    for_staff: Lookup<OrderId, Order>,
    /// For buyers who repeat a purchase. They can be many, so their queries run at a limited rate.
    statuses: Lookup<OrderId, Order>,
    /// A dead order's status never changes again.
    dead: Cache<OrderId, OrderStatus>,
    pub entries: Lookup<(VoucherId, UserId), Entry>,
    /// Not cached, because an observer notes the count of tickets from a record.
    pub draws: Lookup<VoucherId, Record>,
}

pub(crate) enum Status {
    Live(Box<Order>),
    Dead(OrderStatus),
}

impl Reads {
    pub(crate) fn start(ledger: &Ledger, for_staff: &Ledger, workers: &mut Workers) -> Self {
        let (for_orders, for_entries) = (ledger.with_own_pool(1), ledger.with_own_pool(1));
        let no_gap = Duration::ZERO;
        Self {
            orders: Lookup::start(workers, "read_orders", for_orders.clone(), no_gap, orders),
            for_staff: Lookup::start(workers, "read_for_staff", for_staff.clone(), no_gap, orders),
            statuses: Lookup::start(workers, "read_statuses", for_orders, STATUS_GAP, orders),
            dead: Cache::new(MAX_DEAD_ORDERS),
            entries: Lookup::start(workers, "read_entries", for_entries, no_gap, entries),
            draws: Lookup::start(workers, "read_draws", ledger.clone(), DRAW_GAP, draws),
        }
    }

    pub(crate) async fn order(&self, caller: &Caller, id: OrderId) -> Result<Order, Code> {
        let lookup =
            if matches!(caller, Caller::Buyer(_)) { &self.orders } else { &self.for_staff };
        lookup.get(id).await?.ok_or(Code::OrderNotFound)
    }

    pub(crate) async fn status(&self, id: OrderId) -> Result<Status, Code> {
        if let Some(status) = self.dead.get(&id) {
            return Ok(Status::Dead(status));
        }
        let found = tokio::time::timeout(deadlines::STATEMENT, self.statuses.get(id)).await;
        let order = found.map_err(|_| Code::Busy)??.ok_or(Code::OrderNotFound)?;
        if order.status.is_live() {
            return Ok(Status::Live(Box::new(order)));
        }
        self.dead.insert(id, order.status);
        Ok(Status::Dead(order.status))
    }

    pub(crate) async fn await_confirmation(&self, order: Order, wait: Duration) -> Order {
        let is_reserved = |order: &Order| order.status == OrderStatus::Reserved;
        let Some(_leave) = leave_to_wait(wait, is_reserved(&order)) else { return order };
        self.orders.watch(order.id, order, wait, ORDER_PAUSES, is_reserved).await
    }

    pub(crate) async fn await_turn(&self, entry: Entry, wait: Duration) -> Entry {
        let is_waiting = |entry: &Entry| entry.status == EntryStatus::Waiting;
        let Some(_leave) = leave_to_wait(wait, is_waiting(&entry)) else { return entry };
        self.entries.watch(key_of(&entry), entry, wait, ENTRY_PAUSES, is_waiting).await
    }
}

/// `None` if there is nothing to wait for, or no room to wait in.
fn leave_to_wait(wait: Duration, is_pending: bool) -> Option<OwnedSemaphorePermit> {
    if wait.is_zero() || !is_pending {
        return None;
    }
    let leave = capacity::long_poll();
    if leave.is_none() {
        request::answer_early();
    }
    leave
}

async fn orders(ledger: Ledger, ids: Vec<OrderId>) -> Result<HashMap<OrderId, Order>, Error> {
    Ok(ledger.orders(&ids).await?.into_iter().map(|order| (order.id, order)).collect())
}

async fn entries(
    ledger: Ledger,
    keys: Vec<(VoucherId, UserId)>,
) -> Result<HashMap<(VoucherId, UserId), Entry>, Error> {
    Ok(ledger.entries(&keys).await?.into_iter().map(|entry| (key_of(&entry), entry)).collect())
}

async fn draws(ledger: Ledger, ids: Vec<VoucherId>) -> Result<HashMap<VoucherId, Record>, Error> {
    ledger.draw_records(&ids).await.map(HashMap::from_iter)
}

fn key_of(entry: &Entry) -> (VoucherId, UserId) {
    (entry.voucher_id.clone(), entry.user_id.clone())
}
