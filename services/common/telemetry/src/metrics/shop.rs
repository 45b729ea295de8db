//! The gauges of the whole shop, which the reconciler reads from the servers.

use opentelemetry::{KeyValue, metrics::Meter};
use seckill_domain::VoucherId;

use super::Metrics;
use crate::gauge::Gauge;

/// One voucher's stock, as Postgres has it.
pub struct VoucherUnits {
    pub voucher: VoucherId,
    pub total: i64,
    pub available: i64,
    pub unconfirmed: i64,
    pub written_off: i64,
    /// Entries in its line.
    pub waiting: i64,
}

pub(super) struct ShopGauges {
    units: Gauge,
    waiting: Gauge,
    line_delay: Gauge,
    backlog: Gauge,
    oldest_age: Gauge,
    parked: Gauge,
    lag: Gauge,
    out_of_step: Gauge,
    broken: Gauge,
    halted: Gauge,
}

impl ShopGauges {
    pub(super) fn new(meter: &Meter) -> Self {
        let gauge = |name, about| Gauge::new(meter, name, "", about);
        Self {
            units: gauge(
                "seckill.voucher.units",
                "Units of a voucher: total, available, sold, unconfirmed or written_off",
            ),
            waiting: gauge("seckill.line.waiting", "Entries that wait in a voucher's line"),
            line_delay: Gauge::new(
                meter,
                "seckill.line.delay",
                "s",
                "The longest time for which a line has been due to be served or drawn",
            ),
            backlog: gauge("seckill.outbox.backlog", "Events that wait for the relay"),
            oldest_age: Gauge::new(
                meter,
                "seckill.outbox.oldest_age",
                "s",
                "Age of the oldest waiting event",
            ),
            parked: gauge("seckill.outbox.parked", "Events that Kafka refused for good"),
            lag: gauge("seckill.consumer.lag", "Messages that the consumer group has yet to apply"),
            out_of_step: gauge(
                "seckill.redis.out_of_step",
                "Vouchers of which Redis was lately found to know more than Postgres",
            ),
            broken: gauge(
                "seckill.broken_promises",
                "Vouchers whose stored counters contradict each other",
            ),
            halted: gauge("seckill.halted", "1 while the shop is halted"),
        }
    }
}

impl Metrics {
    pub fn line_delays(&self, serving_seconds: f64, drawing_seconds: f64) {
        let series = [(serving_seconds, "serve"), (drawing_seconds, "draw")];
        self.shop.line_delay.set_series(
            series.map(|(seconds, step)| (seconds, vec![KeyValue::new("step", step)])).into(),
        );
    }

    pub fn stock(&self, vouchers: impl Iterator<Item = VoucherUnits>) {
        let (mut units, mut lines) = (Vec::new(), Vec::new());
        for stock in vouchers {
            let voucher = KeyValue::new("voucher", stock.voucher.to_string());
            for (state, count) in [
                ("total", stock.total),
                ("available", stock.available),
                ("sold", stock.total - stock.available - stock.written_off),
                ("written_off", stock.written_off),
                ("unconfirmed", stock.unconfirmed),
            ] {
                units.push((count as f64, vec![voucher.clone(), KeyValue::new("state", state)]));
            }
            lines.push((stock.waiting as f64, vec![voucher]));
        }
        self.shop.units.set_series(units);
        self.shop.waiting.set_series(lines);
    }

    pub fn outbox(&self, waiting: i64, oldest_seconds: f64, parked: i64) {
        self.shop.backlog.set(waiting as f64);
        self.shop.oldest_age.set(oldest_seconds);
        self.shop.parked.set(parked as f64);
    }

    pub fn consumer_lag(&self, messages: i64) {
        self.shop.lag.set(messages as f64);
    }

    pub fn redis_out_of_step(&self, vouchers: usize) {
        self.shop.out_of_step.set(vouchers as f64);
    }

    pub fn halted(&self, is_halted: bool) {
        self.shop.halted.set(is_halted.into());
    }

    pub fn broken_promises(&self, vouchers: usize) {
        self.shop.broken.set(vouchers as f64);
    }
}
