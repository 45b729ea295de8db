//! Reads orders from Postgres, and waits for their confirmation.
//!
//! All readers share one connection and one query at a time. A waiter holds nothing between two looks.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBuilder};
use seckill_domain::{Order, OrderId, OrderStatus};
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

pub(crate) struct OrderWatch {
    orders: Lookup<OrderId, Order>,
    shutdown: CancellationToken,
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
                let found =
                    monitor.step(ledger.orders(&ids)).await.map_err(|error| Code::from(&error));
                asks.answer(
                    found.map(|orders| orders.into_iter().map(|order| (order.id, order)).collect()),
                );
            }
        });
        Self { orders, shutdown }
    }

    pub(crate) async fn get(&self, id: OrderId) -> Result<Order, Code> {
        self.orders.get(id).await?.ok_or(Code::OrderNotFound)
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
        // Boxed, so that purchases that do not wait do not carry its size.
        let waiting =
            Box::pin(self.shutdown.run_until_cancelled(tokio::time::timeout_at(deadline, watch)));
        waiting.await.and_then(Result::ok).flatten().unwrap_or(order)
    }
}
