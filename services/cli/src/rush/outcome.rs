//! What the crowd was told, and whether that is what a sound sale tells it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    time::Duration,
};

use hdrhistogram::Histogram;

use super::shop::Answer;
use crate::output::{count, printable};

pub struct Outcome {
    /// The ids of the orders that buyers were told of.
    pub winners: HashSet<String>,
    pub answered_in: Duration,
    /// `None` if some orders were still unconfirmed when the wait ran out.
    pub confirmed_in: Option<Duration>,
    expected_winners: usize,
    order_of: HashMap<u32, String>,
    answers: BTreeMap<(u16, String), u64>,
    latency_micros: Histogram<u64>,
}

impl Outcome {
    pub(super) fn new(expected_winners: usize) -> anyhow::Result<Self> {
        Ok(Self {
            winners: HashSet::new(),
            answered_in: Duration::ZERO,
            confirmed_in: None,
            expected_winners,
            order_of: HashMap::new(),
            answers: BTreeMap::new(),
            latency_micros: Histogram::new_with_max(3_600_000_000, 3)?,
        })
    }

    pub(super) fn record(&mut self, buyer: u32, answers: Vec<Answer>) {
        for Answer { status, code, order, took } in answers {
            *self.answers.entry((status, code)).or_default() += 1;
            self.latency_micros.saturating_record(took.as_micros() as u64);
            if let Some(order) = order {
                self.order_of.insert(buyer, order.clone());
                self.winners.insert(order);
            }
        }
    }

    /// Every unit went to a buyer of its own, no more were promised, and all were confirmed.
    pub fn is_sound(&self) -> bool {
        self.winners.len() == self.expected_winners
            && self.order_of.len() == self.expected_winners
            && self.confirmed_in.is_some()
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (requests, seconds) = (self.latency_micros.len(), self.answered_in.as_secs_f64());
        let rate = count((requests as f64 / seconds) as u64);
        writeln!(f, "Answers: {} in {seconds:.2} s, {rate} a second", count(requests))?;
        for ((status, code), times) in &self.answers {
            writeln!(f, "  {status:>3} {:<16} {:>9}", printable(code), count(*times))?;
        }
        let millis = |quantile| self.latency_micros.value_at_quantile(quantile) as f64 / 1e3;
        let [p50, p90, p99, max] = [0.5, 0.9, 0.99, 1.0].map(millis);
        writeln!(
            f,
            "  latency: p50 {p50:.1} ms, p90 {p90:.1} ms, p99 {p99:.1} ms, max {max:.1} ms"
        )?;
        let (orders, buyers) = (count(self.winners.len()), count(self.order_of.len()));
        write!(f, "  {buyers} buyers won {orders} orders, ")?;
        match self.confirmed_in {
            Some(after) => {
                write!(f, "all confirmed within {:.2} s of the first request", after.as_secs_f64())?
            }
            None => write!(f, "NOT all confirmed; are the relay and the consumer running?")?,
        }
        if !self.is_sound() {
            write!(
                f,
                "\n  FAILED: a sound sale confirms {} orders, one for each winner",
                count(self.expected_winners)
            )?;
        }
        Ok(())
    }
}
