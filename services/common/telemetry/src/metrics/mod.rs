//! Every metric of seckill. Each label has a bounded set of values.

mod console;
mod shop;
mod webhooks;

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

use opentelemetry::{
    KeyValue, global,
    metrics::{Counter, Gauge, Histogram, Meter},
};
use seckill_domain::{OrderStatus, VoucherId};

use self::shop::ShopGauges;
pub use self::shop::VoucherUnits;
use crate::voucher_counter::VoucherCounter;

const SECONDS: [f64; 17] = [
    0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 2.5, 5., 10., 30., 60., 300.,
    1800.,
];
const ITEMS: [f64; 13] = [1., 2., 4., 8., 16., 32., 64., 128., 256., 512., 1024., 2048., 4096.];

/// The process's metrics. They record nothing unless [`crate::Telemetry`] was started first.
pub fn metrics() -> &'static Metrics {
    static METRICS: LazyLock<Metrics> = LazyLock::new(|| Metrics::new(global::meter("seckill")));
    &METRICS
}

/// The places where work is batched.
#[derive(Debug, Clone, Copy)]
pub enum Stage {
    Filter,
    Writer,
    Payments,
    Tills,
    Staff,
    Buyers,
    Relay,
    Consumer,
}

impl Stage {
    fn label(self) -> KeyValue {
        let name = match self {
            Self::Filter => "filter",
            Self::Writer => "writer",
            Self::Payments => "payments",
            Self::Tills => "tills",
            Self::Staff => "staff_changes",
            Self::Buyers => "buyer_changes",
            Self::Relay => "relay",
            Self::Consumer => "consumer",
        };
        KeyValue::new("stage", name)
    }
}

/// What an api gives up, so that it has room for other callers.
#[derive(Debug, Clone, Copy)]
pub enum Shed {
    LongPoll,
    Connection,
    Read,
}

pub struct Metrics {
    meter: Meter,
    requests: Histogram<f64>,
    purchases: VoucherCounter,
    order_changes: VoucherCounter,
    redemptions: VoucherCounter,
    refused_payments: VoucherCounter,
    entries: VoucherCounter,
    staff_actions: Counter<u64>,
    batch_size: Histogram<u64>,
    redis_bypassed: Counter<u64>,
    shed: Counter<u64>,
    sent: Counter<u64>,
    consumed: Counter<u64>,
    processing: Histogram<f64>,
    confirm_delay: Histogram<f64>,
    dead_letters: Counter<u64>,
    resent: Counter<u64>,
    drand_requests: Counter<u64>,
    copies_replaced: Counter<u64>,
    barrier_wait: Histogram<f64>,
    server_warnings: Gauge<u64>,
    console: console::ConsoleMetrics,
    shop: ShopGauges,
    webhooks: webhooks::WebhookMetrics,
}

impl Metrics {
    fn new(meter: Meter) -> Self {
        let counter = |name: &'static str, about: &'static str| {
            meter.u64_counter(name).with_description(about).build()
        };
        let seconds = |name: &'static str, about: &'static str| {
            let histogram = meter.f64_histogram(name).with_unit("s").with_description(about);
            histogram.with_boundaries(SECONDS.into()).build()
        };
        Self {
            requests: seconds("http.server.request.duration", "Time to answer a request"),
            purchases: VoucherCounter::new(
                &meter,
                "seckill.purchases",
                "outcome",
                &[
                    "accepted",
                    "sold_out",
                    "not_enough_left",
                    "already_ordered",
                    "not_started",
                    "busy",
                ],
                "Answers to attempts to buy, by outcome",
            ),
            order_changes: VoucherCounter::new(
                &meter,
                "seckill.order.changes",
                "status",
                &["confirmed", "paid", "cancelled", "expired", "refunded"],
                "Orders that took a status",
            ),
            redemptions: VoucherCounter::new(
                &meter,
                "seckill.redemptions",
                "outcome",
                &["redeemed", "undone"],
                "Answers to tills, by outcome",
            )
            .with_others(&["code_not_found", "rate_limited"]),
            refused_payments: VoucherCounter::new(
                &meter,
                "seckill.payments.refused",
                "outcome",
                &["order_expired", "order_cancelled"],
                "Answers that told a shop that its payment has bought nothing, by outcome",
            ),
            entries: VoucherCounter::new(
                &meter,
                "seckill.entries",
                "outcome",
                &["joined", "served"],
                "Answers to attempts to enter a line, and entries that left it, by outcome",
            ),
            staff_actions: counter(
                "seckill.staff.actions",
                "Grants, partial refunds, erasures and the other acts of staff, by action",
            ),
            batch_size: meter
                .u64_histogram("seckill.batch.size")
                .with_description("Requests or messages in one batch")
                .with_boundaries(ITEMS.into())
                .build(),
            redis_bypassed: counter(
                "seckill.redis.bypassed",
                "Buyers sent to Postgres because Redis failed",
            ),
            shed: counter(
                "seckill.http.shed",
                "Long polls answered early, stalled connections closed and reads refused, for lack of room",
            ),
            sent: counter("messaging.client.sent.messages", "Events that the relay tried to send"),
            consumed: counter(
                "messaging.client.consumed.messages",
                "Messages that the consumer received",
            ),
            processing: seconds("messaging.process.duration", "Time to apply a batch of messages"),
            confirm_delay: seconds(
                "seckill.confirm.delay",
                "Time from accepting an order to confirming it",
            ),
            dead_letters: counter("seckill.dead_letters", "Messages sent to the dead-letter topic"),
            resent: counter(
                "seckill.reservations.resent",
                "Lost reservations put back into the outbox",
            ),
            drand_requests: counter(
                "seckill.drand.requests",
                "Requests to the relays of drand, by relay and outcome",
            ),
            copies_replaced: counter(
                "seckill.redis.copies.replaced",
                "Copies in Redis that came from another history of Postgres, or contradicted it",
            ),
            barrier_wait: seconds(
                "seckill.barrier.wait",
                "Time that a read waited for the synchronous standby",
            ),
            server_warnings: meter
                .u64_gauge("seckill.server.warnings")
                .with_description("Risky settings that the last check found on a server")
                .build(),
            console: console::ConsoleMetrics::new(&meter),
            shop: ShopGauges::new(&meter),
            webhooks: webhooks::WebhookMetrics::new(&meter),
            meter,
        }
    }

    pub fn request(
        &self,
        method: &'static str,
        route: Option<Arc<str>>,
        status: u16,
        took: Duration,
    ) {
        let labels = [
            KeyValue::new("http.request.method", method),
            KeyValue::new("http.response.status_code", i64::from(status)),
            KeyValue::new("http.route", route.unwrap_or_default()),
            KeyValue::new("url.scheme", "http"),
        ];
        self.requests.record(took.as_secs_f64(), &labels);
    }

    /// Starts a voucher's series at 0, so that a rate shows the first buyers too.
    pub fn expect_sale(&self, voucher: &VoucherId) {
        for counter in [
            &self.purchases,
            &self.order_changes,
            &self.redemptions,
            &self.refused_payments,
            &self.entries,
        ] {
            counter.expect(voucher);
        }
    }

    /// `voucher` is `None` unless it is known to exist, so that made-up ids use up no labels.
    pub fn purchase(&self, voucher: Option<&VoucherId>, outcome: &'static str) {
        self.purchases.count(voucher, outcome);
    }

    /// `voucher` is `None` for a code that is wrong.
    pub fn redemption(&self, voucher: Option<&VoucherId>, outcome: &'static str) {
        self.redemptions.count(voucher, outcome);
    }

    /// `voucher` is `None` unless it is known to exist.
    pub fn entry(&self, voucher: Option<&VoucherId>, outcome: &'static str) {
        self.entries.count(voucher, outcome);
    }

    pub fn refused_payment(&self, voucher: &VoucherId, outcome: &'static str) {
        self.refused_payments.count(Some(voucher), outcome);
    }

    pub fn staff_action(&self, action: &'static str) {
        self.staff_actions.add(1, &[KeyValue::new("action", action)]);
    }

    pub fn order_changed(&self, voucher: &VoucherId, status: OrderStatus) {
        self.order_changes.count(Some(voucher), status.as_str());
    }

    pub fn confirmed(&self, voucher: &VoucherId, delay_seconds: f64) {
        self.order_changed(voucher, OrderStatus::Confirmed);
        self.confirm_delay.record(delay_seconds, &[]);
    }

    pub fn batch(&self, stage: Stage, size: usize) {
        self.batch_size.record(size as u64, &[stage.label()]);
    }

    /// Reports the depth of a stage's queue at each collection.
    pub fn watch_queue(&self, stage: Stage, depth: impl Fn() -> usize + Send + Sync + 'static) {
        let gauge = self.meter.u64_observable_gauge("seckill.queue.depth");
        gauge
            .with_description("Requests that wait for a stage")
            .with_callback(move |observer| observer.observe(depth() as u64, &[stage.label()]))
            .build();
    }

    /// Reports whether each of a role's tasks last succeeded, at each collection.
    pub(crate) fn watch_task(
        &self,
        role: &'static str,
        task: &'static str,
        up: impl Fn() -> bool + Send + Sync + 'static,
    ) {
        let labels = [KeyValue::new("role", role), KeyValue::new("task", task)];
        let gauge = self.meter.u64_observable_gauge("seckill.task.up");
        gauge
            .with_description("1 unless the task's last step failed or has stalled")
            .with_callback(move |observer| observer.observe(up().into(), &labels))
            .build();
    }

    /// Call this and the other fault counters with 0 at start-up. An alert on a counter's increase
    /// misses the counter's first value.
    pub fn redis_bypassed(&self, buyers: usize) {
        self.redis_bypassed.add(buyers as u64, &[]);
    }

    pub fn expect_shedding(&self) {
        for what in [Shed::LongPoll, Shed::Connection, Shed::Read] {
            self.shed(what, 0);
        }
    }

    pub fn shed(&self, what: Shed, count: u64) {
        let name = match what {
            Shed::LongPoll => "long_poll",
            Shed::Connection => "connection",
            Shed::Read => "read",
        };
        self.shed.add(count, &[KeyValue::new("what", name)]);
    }

    pub fn dead_letters(&self, reason: &'static str, count: usize) {
        self.dead_letters.add(count as u64, &[KeyValue::new("reason", reason)]);
    }

    pub fn resent(&self, reservations: usize) {
        self.resent.add(reservations as u64, &[]);
    }

    /// `relay` is a host and port from the settings.
    pub fn drand_request(&self, relay: &str, outcome: &'static str) {
        let labels = [KeyValue::new("relay", relay.to_owned()), KeyValue::new("outcome", outcome)];
        self.drand_requests.add(1, &labels);
    }

    pub fn redis_copies_replaced(&self, copies: usize) {
        self.copies_replaced.add(copies as u64, &[]);
    }

    pub(crate) fn server_warnings(&self, server: &'static str, findings: usize) {
        self.server_warnings.record(findings as u64, &[KeyValue::new("server", server)]);
    }

    pub fn barrier(&self, passed: bool, waited: Duration) {
        let outcome = KeyValue::new("outcome", if passed { "passed" } else { "failed" });
        self.barrier_wait.record(waited.as_secs_f64(), &[outcome]);
    }

    pub fn sent(&self, topic: &str, count: usize, error: Option<&'static str>) {
        let mut labels = messaging("send", topic);
        labels.extend(error.map(|error| KeyValue::new("error.type", error)));
        self.sent.add(count as u64, &labels);
    }

    pub fn processed(&self, topic: &str, group: &str, count: usize, took: Duration) {
        let mut labels = messaging("process", topic);
        labels.push(KeyValue::new("messaging.consumer.group.name", group.to_owned()));
        self.consumed.add(count as u64, &labels);
        if count > 0 {
            self.processing.record(took.as_secs_f64(), &labels);
        }
    }
}

fn messaging(operation: &'static str, topic: &str) -> Vec<KeyValue> {
    vec![
        KeyValue::new("messaging.system", "kafka"),
        KeyValue::new("messaging.operation.name", operation),
        KeyValue::new("messaging.destination.name", topic.to_owned()),
    ]
}
