//! A counter by voucher whose number of series is bounded.
//!
//! The SDK's own counters never forget a series. Once a process had reached the limit of series, no
//! later voucher could get a label. Here, a voucher that has not been counted for a while frees its
//! label for another.
//!
//! A rate leaves out whatever a series has counted before its first sample. So a voucher that is
//! expected to sell is reported with zeros beforehand.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::{Duration, Instant},
};

use opentelemetry::{KeyValue, metrics::Meter};
use parking_lot::Mutex;
use seckill_domain::VoucherId;

/// With 13 outcomes each on average, this stays under the SDK's 2,000 series for one instrument.
const MAX_VOUCHERS: usize = 150;
const MAX_EXPECTED: usize = 50;
const QUIET: Duration = Duration::from_secs(900);
/// The parentheses keep it from being any voucher's id.
const OTHER: &str = "(other)";

type Counts = Vec<(&'static str, u64)>;

#[derive(Default)]
struct Tallies {
    /// The time is that of the first collection since the voucher was last counted.
    vouchers: HashMap<VoucherId, (Counts, Option<Instant>)>,
    other: Counts,
    /// The latest is last. They take no place from the vouchers that have been counted.
    expected: VecDeque<VoucherId>,
    /// The values of the label that an expected voucher starts with.
    usual: &'static [&'static str],
}

pub(crate) struct VoucherCounter(Arc<Mutex<Tallies>>);

impl VoucherCounter {
    pub(crate) fn new(
        meter: &Meter,
        name: &'static str,
        label: &'static str,
        usual: &'static [&'static str],
        about: &'static str,
    ) -> Self {
        let tallies = Arc::new(Mutex::new(Tallies { usual, ..Tallies::default() }));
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

    pub(crate) fn expect(&self, voucher: &VoucherId) {
        self.0.lock().expect(voucher);
    }

    /// Starts series at 0 that belong to no voucher.
    pub(crate) fn with_others(self, values: &[&'static str]) -> Self {
        self.0.lock().other.extend(values.iter().map(|value| (*value, 0)));
        self
    }

    pub(crate) fn count(&self, voucher: Option<&VoucherId>, value: &'static str) {
        self.0.lock().count(voucher, value);
    }
}

impl Tallies {
    fn expect(&mut self, voucher: &VoucherId) {
        self.expected.retain(|known| known != voucher);
        if self.expected.len() == MAX_EXPECTED {
            self.expected.pop_front();
        }
        self.expected.push_back(voucher.clone());
    }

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
        let Self { vouchers, other, expected, usual } = &*self;
        let named = vouchers.iter().map(|(voucher, (counts, _))| (voucher.as_str(), counts));
        let counted = named.chain([(OTHER, other)]).flat_map(|(voucher, counts)| {
            counts.iter().map(move |(value, count)| (voucher, *value, *count))
        });
        counted.chain(expected.iter().flat_map(|voucher| {
            let counts = vouchers.get(voucher).map_or(&[][..], |(counts, _)| counts);
            let missing = usual.iter().filter(|value| counts.iter().all(|it| it.0 != **value));
            missing.map(|value| (voucher.as_str(), *value, 0))
        }))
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

    #[test]
    fn the_latest_expected_vouchers_have_a_zero_for_what_they_have_not_counted() {
        let mut tallies = Tallies { usual: &["accepted", "sold_out"], ..Tallies::default() };
        let id = |number: usize| format!("v{number}").parse().unwrap();
        (0..1_000).for_each(|number| tallies.expect(&id(number)));
        tallies.count(Some(&id(999)), "accepted");

        let series: Vec<_> = tallies.collect(Instant::now()).collect();
        assert_eq!(series.len(), MAX_EXPECTED * 2);
        let latest: Vec<_> = series.into_iter().filter(|it| it.0 == "v999").collect();
        assert_eq!(latest, [("v999", "accepted", 1), ("v999", "sold_out", 0)]);
    }
}
