//! A counter by voucher whose number of series is bounded.
//!
//! The SDK's own counters never forget a series. Once a process had reached the limit of series, no
//! later voucher could get a label. Here, a voucher that has not been counted for a while frees its
//! label for another.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use opentelemetry::{KeyValue, metrics::Meter};
use parking_lot::Mutex;
use seckill_domain::VoucherId;

/// With 13 outcomes each on average, this stays under the SDK's 2,000 series for one instrument.
const MAX_VOUCHERS: usize = 150;
const QUIET: Duration = Duration::from_secs(900);
/// The parentheses keep it from being any voucher's id.
const OTHER: &str = "(other)";

type Counts = Vec<(&'static str, u64)>;

#[derive(Default)]
struct Tallies {
    /// The time is that of the first collection since the voucher was last counted.
    vouchers: HashMap<VoucherId, (Counts, Option<Instant>)>,
    other: Counts,
}

pub(crate) struct VoucherCounter(Arc<Mutex<Tallies>>);

impl VoucherCounter {
    pub(crate) fn new(
        meter: &Meter,
        name: &'static str,
        label: &'static str,
        about: &'static str,
    ) -> Self {
        let tallies = Arc::<Mutex<Tallies>>::default();
        let observed = Arc::clone(&tallies);
        meter
            .u64_observable_counter(name)
            .with_description(about)
            .with_callback(move |observer| {
                let mut tallies = observed.lock();
                for (voucher, value, count) in tallies.collect(Instant::now()) {
                    let voucher = KeyValue::new("voucher", voucher.to_owned());
                    observer.observe(count, &[voucher, KeyValue::new(label, value)]);
                }
            })
            .build();
        Self(tallies)
    }

    pub(crate) fn count(&self, voucher: Option<&VoucherId>, value: &'static str) {
        self.0.lock().count(voucher, value);
    }
}

impl Tallies {
    fn count(&mut self, voucher: Option<&VoucherId>, value: &'static str) {
        let has_place =
            |id: &&VoucherId| self.vouchers.len() < MAX_VOUCHERS || self.vouchers.contains_key(id);
        let counts = match voucher.filter(has_place) {
            Some(voucher) => {
                let (counts, quiet_since) = self.vouchers.entry(voucher.clone()).or_default();
                *quiet_since = None;
                counts
            }
            None => &mut self.other,
        };
        match counts.iter_mut().find(|(known, _)| *known == value) {
            Some((_, count)) => *count += 1,
            None => counts.push((value, 1)),
        }
    }

    fn collect(&mut self, now: Instant) -> impl Iterator<Item = (&str, &'static str, u64)> {
        let crowded = self.vouchers.len() > MAX_VOUCHERS / 2;
        self.vouchers.retain(|_, (_, quiet_since)| {
            now - *quiet_since.get_or_insert(now) < QUIET || !crowded
        });
        let named = self.vouchers.iter().map(|(voucher, (counts, _))| (voucher.as_str(), counts));
        named.chain([(OTHER, &self.other)]).flat_map(|(voucher, counts)| {
            counts.iter().map(move |(value, count)| (voucher, *value, *count))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn vouchers_past_the_limit_share_a_label_until_others_go_quiet() {
        let (mut tallies, start) = (Tallies::default(), Instant::now());
        let id = |number: usize| format!("v{number}").parse().unwrap();
        (0..1_000).for_each(|number| tallies.count(Some(&id(number)), "accepted"));
        assert_eq!(tallies.collect(start).count(), MAX_VOUCHERS + 1);

        tallies.count(Some(&id(0)), "accepted");
        assert_eq!(tallies.collect(start + QUIET).count(), 2);
        tallies.count(Some(&id(999)), "accepted");
        let mut series: Vec<_> = tallies.collect(start + QUIET).collect();
        series.sort_unstable();
        assert_eq!(
            series,
            [(OTHER, "accepted", 850), ("v0", "accepted", 2), ("v999", "accepted", 1)]
        );
    }
}
