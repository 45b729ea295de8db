//! The console's pages and sign-ins. They are apart from the api's requests, whose alerts are about buyers.

use std::time::Duration;

use opentelemetry::{
    KeyValue,
    metrics::{Counter, Histogram, Meter},
};

use super::{Metrics, SECONDS};

pub(super) struct ConsoleMetrics {
    requests: Histogram<f64>,
    sign_ins: Counter<u64>,
}

impl ConsoleMetrics {
    pub(super) fn new(meter: &Meter) -> Self {
        let requests = meter.f64_histogram("seckill.console.request.duration").with_unit("s");
        let requests = requests.with_description("Time to answer a request for a page");
        let sign_ins = meter.u64_counter("seckill.console.sign_ins");
        Self {
            requests: requests.with_boundaries(SECONDS.into()).build(),
            sign_ins: sign_ins.with_description("Tries to sign in or to pair, by outcome").build(),
        }
    }
}

impl Metrics {
    pub fn console_request(&self, route: String, status: u16, took: Duration) {
        let labels = [
            KeyValue::new("http.route", route),
            KeyValue::new("http.response.status_code", i64::from(status)),
        ];
        self.console.requests.record(took.as_secs_f64(), &labels);
    }

    pub fn console_sign_in(&self, outcome: &'static str) {
        self.console.sign_ins.add(1, &[KeyValue::new("outcome", outcome)]);
    }
}
