//! Reads orders from Postgres, and waits for their confirmation.
//!
//! All readers share one connection and one query at a time. A request that waits holds no
//! connection between two reads.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use moka::sync::Cache;
use seckill_domain::{Order, OrderId, OrderStatus, deadlines};
use seckill_ledger::Ledger;
use seckill_telemetry::{Health, Need};
use tokio::{task::JoinSet, time::Instant};
use tokio_util::sync::CancellationToken;

use crate::{
    lookup::{self, Lookup},
    problem::Code,
};

/// The pauses grow slowly, because most orders are confirmed within the first few.
const PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(20))
    .with_factor(1.25)
    .with_max_delay(Duration::from_millis(500))
    .without_max_times();

/// Those who only need a status ask together at this interval, so that a crowd of them costs few queries.
const STATUS_TICK: Duration = Duration::from_millis(10);
const MAX_DEAD_ORDERS: u64 = 100_000;

pub(crate) struct OrderWatch {
    /// A dead order's status never changes again.
    dead: Cache<OrderId, OrderStatus>,
    started: Instant,
    orders: Lookup<OrderId, Order>,
    shutdown: CancellationToken,
}

pub(crate) enum Status {
    Live(Box<Order>),
    Dead(OrderStatus),
}

impl OrderWatch {
    pub(crate) fn start(
        ledger: &Ledger,
        health: &Health,
        workers: &mut JoinSet<()>,
        shutdown: CancellationToken,
    ) -> Self {
        let (orders, mut asks) = lookup::channel();
        let (ledger, monitor) =
            (ledger.with_own_pool(1), health.monitor("api", "read_orders", Need::Optional));
        workers.spawn(async move {
            while let Some(ids) = asks.next().await {
                let found = monitor
                    .step(None, ledger.orders(&ids))
                    .await
                    .map_err(|error| Code::from(&error));
                asks.answer(
                    found.map(|orders| orders.into_iter().map(|order| (order.id, order)).collect()),
                );
            }
        });
        Self { orders, shutdown, dead: Cache::new(MAX_DEAD_ORDERS), started: Instant::now() }
    }

    pub(crate) async fn get(&self, id: OrderId) -> Result<Order, Code> {
        self.orders.get(id).await?.ok_or(Code::OrderNotFound)
    }

    /// The status of an order, for buyers who repeat a purchase. They can be many, so it waits for
    /// the next tick and shares a query with the others.
    pub(crate) async fn status(&self, id: OrderId) -> Result<Status, Code> {
        if let Some(status) = self.dead.get(&id) {
            return Ok(Status::Dead(status));
        }
        let into_tick = self.started.elapsed().as_micros() % STATUS_TICK.as_micros();
        tokio::time::sleep(STATUS_TICK - Duration::from_micros(into_tick as u64)).await;
        let order = tokio::time::timeout(deadlines::STATEMENT, self.get(id))
            .await
            .map_err(|_| Code::Busy)??;
        if order.status.is_live() {
            return Ok(Status::Live(Box::new(order)));
        }
        self.dead.insert(id, order.status);
        Ok(Status::Dead(order.status))
    }

    /// The order once it has left `reserved`, or as it was when the time is up or the api stops.
    /// It cannot fail: a buyer who has won must hear so, whatever happens during the wait.
    pub(crate) async fn await_confirmation(&self, order: Order, wait: Duration) -> Order {
        if wait.is_zero() || order.status != OrderStatus::Reserved {
            return order;
        }
        let (id, deadline) = (order.id, Instant::now() + wait);
        let watch = async {
            for pause in PAUSES.build() {
                tokio::time::sleep(pause).await;
                if let Ok(order) = self.get(id).await
                    && order.status != OrderStatus::Reserved
                {
                    return Some(order);
                }
            }
            None
        };
        // Boxed, so that it does not enlarge the future of a purchase that does not wait.
        let waiting =
            Box::pin(self.shutdown.run_until_cancelled(tokio::time::timeout_at(deadline, watch)));
        waiting.await.and_then(Result::ok).flatten().unwrap_or(order)
    }
}
