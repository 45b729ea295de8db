//! A gauge whose series are replaced as a whole, so that a voucher that is gone stops being reported.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use opentelemetry::{KeyValue, metrics::Meter};
use parking_lot::Mutex;

/// A value that has not been updated for this long is no longer reported, so that nobody takes it
/// for a current one.
const FRESH: Duration = Duration::from_secs(30);

type Series = Vec<(f64, Vec<KeyValue>)>;

pub(crate) struct Gauge(Arc<Mutex<Option<(Instant, Series)>>>);

impl Gauge {
    pub(crate) fn new(
        meter: &Meter,
        name: &'static str,
        unit: &'static str,
        about: &'static str,
    ) -> Self {
        let gauge = Self(Arc::default());
        let measured = Arc::clone(&gauge.0);
        meter
            .f64_observable_gauge(name)
            .with_unit(unit)
            .with_description(about)
            .with_callback(move |observer| {
                let measured = measured.lock();
                let fresh = measured.iter().filter(|(at, _)| at.elapsed() < FRESH);
                for (value, labels) in fresh.flat_map(|(_, series)| series) {
                    observer.observe(*value, labels);
                }
            })
            .build();
        gauge
    }

    pub(crate) fn set(&self, value: f64) {
        self.set_series(vec![(value, Vec::new())]);
    }

    pub(crate) fn set_series(&self, series: Series) {
        *self.0.lock() = Some((Instant::now(), series));
    }
}
