//! What the crowd was told, and whether that is what a sound sale tells it.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    fmt,
    time::Duration,
};

use hdrhistogram::Histogram;
use seckill_terminal::output::{count, printable};
use serde_json::{Value, json};

use crate::{Crowd, checkout::Checkout, draw::Drawing, shop::Answer};

pub struct Outcome {
    /// The ids of the orders that buyers were told of.
    pub winners: HashSet<String>,
    pub answered_in: Duration,
    /// `None` if some orders were still unconfirmed when the wait ran out.
    pub confirmed_in: Option<Duration>,
    pub(super) checkout: Option<Checkout>,
    draw: Option<Drawing>,
    voucher: String,
    crowd: Crowd,
    /// Wins whose quantity or price was not the one asked for.
    wrong_terms: usize,
    /// Each winner with their order.
    pub(super) order_of: HashMap<u32, String>,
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
    pub(super) fn new(voucher: &str, crowd: &Crowd) -> anyhow::Result<Self> {
        Ok(Self {
            winners: HashSet::new(),
            answered_in: Duration::ZERO,
            confirmed_in: None,
            voucher: voucher.to_owned(),
            checkout: None,
            draw: None,
            crowd: crowd.clone(),
            wrong_terms: 0,
            order_of: HashMap::new(),
            answers: BTreeMap::new(),
            latency_micros: Histogram::new_with_max(3_600_000_000, 3)?,
        })
    }

    /// `answers` are those to one click, so all but the last were retried.
    pub(super) fn record(&mut self, buyer: u32, answers: Vec<Answer>) {
        let tries = answers.len();
        let quantity = self.crowd.quantity_of(buyer);
        let asked_for = (quantity, self.crowd.price_of(quantity));
        for (Answer { status, code, order, terms, took }, number) in answers.into_iter().zip(1..) {
            self.wrong_terms += usize::from(terms.is_some_and(|terms| terms != asked_for));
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

    pub(super) fn record_draw(&mut self, draw: Drawing) {
        self.order_of.extend(draw.winners.iter().cloned());
        self.winners.extend(draw.winners.iter().map(|(_, order)| order.clone()));
        self.draw = Some(draw);
    }

    fn units(&self) -> u32 {
        self.order_of.keys().map(|buyer| self.crowd.quantity_of(*buyer)).sum()
    }

    pub fn is_sound(&self) -> bool {
        self.flaws().is_empty()
    }

    /// What a sound sale would have done, and this one did not.
    fn flaws(&self) -> Vec<String> {
        let (crowd, units) = (&self.crowd, self.units());
        let left = crowd.units.saturating_sub(units);
        let is_left_out = |buyer| {
            crowd.may_buy(buyer)
                && crowd.quantity_of(buyer) <= left
                && !self.order_of.contains_key(&buyer)
        };
        let sold_right = units <= crowd.units
            && !(1..=crowd.buyers).any(is_left_out)
            && self.winners.len() == self.order_of.len()
            && self.confirmed_in.is_some();
        let sale = if crowd.max_quantity == 1 {
            let allowed = (1..=crowd.buyers).filter(|buyer| crowd.may_buy(*buyer));
            let orders = count(allowed.take(crowd.units as usize).count());
            format!("confirms {orders} orders, one for each winner")
        } else {
            "confirms one order for each winner, until no other buyer's quantity is left".into()
        };
        let only_members = self.order_of.keys().all(|buyer| crowd.may_buy(*buyer));
        let all_redeemed = self.checkout.as_ref().is_none_or(|checkout| {
            checkout.failed_orders == 0 && checkout.redeemed_units == u64::from(units)
        });
        let rules = [
            (sold_right, &*sale),
            (self.wrong_terms == 0, "gives each winner their whole quantity, at the price"),
            (only_members, "sells to members only"),
            (self.draw.as_ref().is_none_or(|draw| draw.is_fair), "serves a draw in its order"),
            (all_redeemed, "redeems each unit once"),
        ];
        rules.into_iter().filter(|(holds, _)| !holds).map(|(_, rule)| rule.into()).collect()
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
            "units": self.units(),
            "total_price": self.crowd.price_of(self.units()),
            "checkout": self.checkout,
            "draw": self.draw,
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
        if self.crowd.max_quantity > 1 || self.crowd.price.is_some() {
            write!(f, "\n  {} of {} units sold", count(self.units()), count(self.crowd.units))?;
        }
        if let Some(total) = self.crowd.price_of(self.units()) {
            write!(f, ", for {} {}", total.in_major_units(), total.currency)?;
        }
        if let Some(draw) = &self.draw {
            write!(f, "\n  {draw}")?;
        }
        if let Some(checkout) = &self.checkout {
            write!(f, "\n  {checkout}")?;
        }
        self.flaws().iter().try_for_each(|rule| write!(f, "\n  FAILED: a sound sale {rule}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn answer(status: u16, code: &str) -> Answer {
        let took = Duration::from_millis(1);
        Answer { status, code: code.into(), order: None, terms: None, took }
    }

    /// Of six buyers, the odd ones want two units and the even ones want one.
    fn crowd(units: u32) -> Crowd {
        let (price, members) = (None, None);
        Crowd {
            buyers: 6,
            units,
            connections: 1,
            max_quantity: 2,
            price,
            members,
            redeem: false,
            draw: None,
        }
    }

    /// `wins` are buyers with the quantities that they were given.
    fn sale(crowd: &Crowd, wins: &[(u32, u32)]) -> Outcome {
        let mut outcome = Outcome::new("coffee", crowd).unwrap();
        for (number, &(buyer, quantity)) in wins.iter().enumerate() {
            let (order, terms) = (Some(number.to_string()), Some((quantity, None)));
            outcome.record(buyer, vec![Answer { order, terms, ..answer(202, "accepted") }]);
        }
        Outcome { confirmed_in: Some(Duration::ZERO), ..outcome }
    }

    #[test]
    fn units_may_be_left_only_if_they_are_too_few_for_every_loser() {
        assert!(sale(&crowd(3), &[(1, 2), (2, 1)]).is_sound());
        assert!(sale(&crowd(4), &[(2, 1), (4, 1), (6, 1)]).is_sound());
        assert!(!sale(&crowd(3), &[(1, 2)]).is_sound());
    }

    #[test]
    fn an_oversell_a_second_order_a_short_order_and_a_stranger_each_fail() {
        assert!(!sale(&crowd(3), &[(1, 2), (3, 2)]).is_sound());
        assert!(!sale(&crowd(2), &[(1, 2), (1, 2)]).is_sound());
        assert!(!sale(&crowd(2), &[(1, 1)]).is_sound());
        let club = Crowd { members: Some(50), ..crowd(2) };
        assert_eq!([1, 3].map(|buyer| sale(&club, &[(buyer, 2)]).is_sound()), [true, false]);
        let unredeemed = Outcome { checkout: Some(Checkout::default()), ..sale(&club, &[(1, 2)]) };
        assert_eq!(unredeemed.flaws(), ["redeems each unit once"]);
    }

    #[test]
    fn an_answer_counts_as_retried_unless_it_was_the_last() {
        let mut outcome = Outcome::new("coffee", &crowd(1)).unwrap();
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
