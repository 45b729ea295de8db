//! What the crowd was told, and whether that is what a sound sale tells it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    time::Duration,
};

use hdrhistogram::Histogram;
use serde_json::{Value, json};

use super::shop::Answer;
use crate::output::{count, printable};

pub struct Outcome {
    /// The ids of the orders that buyers were told of.
    pub winners: HashSet<String>,
    pub answered_in: Duration,
    /// `None` if some orders were still unconfirmed when the wait ran out.
    pub confirmed_in: Option<Duration>,
    voucher: String,
    expected_winners: usize,
    order_of: HashMap<u32, String>,
    answers: BTreeMap<(u16, String), Tally>,
    latency_micros: Histogram<u64>,
}

/// How often one kind of answer came.
#[derive(Default)]
struct Tally {
    times: u64,
    /// How many of them made the buyer send the request again.
    retried: u64,
}

impl Outcome {
    pub(super) fn new(voucher: &str, expected_winners: usize) -> anyhow::Result<Self> {
        Ok(Self {
            winners: HashSet::new(),
            answered_in: Duration::ZERO,
            confirmed_in: None,
            voucher: voucher.to_owned(),
            expected_winners,
            order_of: HashMap::new(),
            answers: BTreeMap::new(),
            latency_micros: Histogram::new_with_max(3_600_000_000, 3)?,
        })
    }

    /// `answers` are those to one click, so all but the last were retried.
    pub(super) fn record(&mut self, buyer: u32, answers: Vec<Answer>) {
        let tries = answers.len();
        for (Answer { status, code, order, took }, number) in answers.into_iter().zip(1..) {
            let tally = self.answers.entry((status, code)).or_default();
            tally.times += 1;
            tally.retried += u64::from(number < tries);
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

    pub(super) fn to_json(&self) -> Value {
        let answers = self.answers.iter().map(|((status, code), Tally { times, retried })| {
            json!({ "status": status, "code": code, "count": times, "retried": retried })
        });
        let [p50, p90, p99, max] = self.latency_millis();
        json!({
            "ok": self.is_sound(),
            "voucher": self.voucher,
            "requests": self.latency_micros.len(),
            "retried": self.answers.values().map(|tally| tally.retried).sum::<u64>(),
            "answers": answers.collect::<Value>(),
            "latency_ms": { "p50": p50, "p90": p90, "p99": p99, "max": max },
            "winners": self.order_of.len(),
            "orders": self.winners.len(),
            "answered_seconds": self.answered_in.as_secs_f64(),
            "confirmed_seconds": self.confirmed_in.map(|after| after.as_secs_f64()),
        })
    }

    /// The median, the 90th and 99th percentiles, and the longest.
    fn latency_millis(&self) -> [f64; 4] {
        [0.5, 0.9, 0.99, 1.0].map(|at| self.latency_micros.value_at_quantile(at) as f64 / 1e3)
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (requests, seconds) = (self.latency_micros.len(), self.answered_in.as_secs_f64());
        let rate = count((requests as f64 / seconds) as u64);
        writeln!(f, "Answers: {} in {seconds:.2} s, {rate} a second", count(requests))?;
        for ((status, code), Tally { times, retried }) in &self.answers {
            write!(f, "  {status:>3} {:<16} {:>9}", printable(code), count(*times))?;
            if *retried > 0 {
                write!(f, "  ({} retried)", count(*retried))?;
            }
            writeln!(f)?;
        }
        let [p50, p90, p99, max] = self.latency_millis();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_counts_as_retried_unless_it_was_the_last() {
        let answer = |status, code: &str| Answer {
            status,
            code: code.into(),
            order: None,
            took: Duration::from_millis(1),
        };
        let mut outcome = Outcome::new("coffee", 0).unwrap();
        outcome.record(1, vec![answer(503, "busy"), answer(409, "sold_out")]);
        outcome.record(2, vec![answer(503, "busy"), answer(503, "busy")]);

        let text = outcome.to_string();
        assert!(text.contains(" 1\n  503 busy ") && text.contains(" 3  (2 retried)\n"), "{text}");
        let report = outcome.to_json();
        assert_eq!((&report["requests"], &report["retried"]), (&json!(4), &json!(2)));
        let busy = json!({ "status": 503, "code": "busy", "count": 3, "retried": 2 });
        assert_eq!(report["answers"][1], busy);
    }
}
