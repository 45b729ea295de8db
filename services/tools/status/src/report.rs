//! The figures that `status` shows. `--json` prints these types as they are.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::Serialize;

use crate::reading::{Reading, Stats, Voucher};

#[derive(Serialize)]
pub struct Report {
    pub at: Timestamp,
    #[serde(rename = "vouchers")]
    pub sales: Vec<Sale>,
    /// The backlog of all the sales shown.
    pub backlog: i64,
    /// Whether the limit left out a live sale.
    pub more: bool,
}

#[derive(Serialize)]
pub struct Sale {
    #[serde(flatten)]
    pub voucher: Voucher,
    /// Units whose order is reserved, confirmed or paid.
    pub sold: i64,
    /// Units.
    pub paid: i64,
    /// Units.
    pub redeemed: i64,
    /// Buyers in the line.
    pub waiting: i64,
    /// Units won each second since the reading before, if there was one.
    pub rate: Option<f64>,
    /// Orders that the pipeline has yet to confirm.
    pub backlog: i64,
    /// Minor units, by currency.
    pub revenue: BTreeMap<String, serde_json::Number>,
    pub as_of: Timestamp,
    /// Units in orders of any status. Unlike `sold`, a wave of expiries does not lower it.
    #[serde(skip)]
    ever_won: i64,
}

impl Report {
    pub fn new(reading: Reading, before: Option<&Self>) -> Self {
        let sale = |(voucher, stats): (Voucher, Stats)| {
            let before =
                before.and_then(|before| before.sales.iter().find(|s| s.voucher.id == voucher.id));
            Sale::new(voucher, stats, before)
        };
        let sales: Vec<Sale> = reading.sales.into_iter().map(sale).collect();
        let backlog = sales.iter().map(|sale| sale.backlog).sum();
        Self { at: Timestamp::now(), sales, backlog, more: reading.more }
    }
}

impl Sale {
    fn new(voucher: Voucher, stats: Stats, before: Option<&Self>) -> Self {
        let units = |status: &str| stats.units.get(status).copied().unwrap_or_default();
        let ever_won = stats.units.values().sum();
        Self {
            voucher,
            sold: units("reserved") + units("confirmed") + units("paid"),
            paid: units("paid"),
            redeemed: stats.redeemed,
            waiting: stats.waiting,
            rate: before.and_then(|before| before.rate_until(ever_won, stats.as_of)),
            backlog: stats.orders.get("reserved").copied().unwrap_or_default(),
            revenue: stats.revenue,
            as_of: stats.as_of,
            ever_won,
        }
    }

    /// It uses the api's clock, so an answer that was slow to arrive does not bend the rate.
    fn rate_until(&self, ever_won: i64, as_of: Timestamp) -> Option<f64> {
        let seconds = as_of.duration_since(self.as_of).as_secs_f64();
        if seconds <= 0.0 {
            return self.rate;
        }
        let rate = (ever_won - self.ever_won).max(0) as f64 / seconds;
        Some((rate * 10.0).round() / 10.0)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn reading(second: i64, units: Value) -> Reading {
        let at = Timestamp::from_second(second).unwrap();
        let voucher = json!({
            "id": "tea", "name": "Tea", "state": "open", "total": 99, "available": 9,
            "created_at": at,
        });
        let stats = json!({
            "orders": { "reserved": 2 }, "units": units, "redeemed": 0, "revenue": {},
            "waiting": 0, "as_of": at,
        });
        let sales = vec![(from_value(voucher).unwrap(), from_value(stats).unwrap())];
        Reading { sales, more: false }
    }

    #[test]
    fn the_rate_counts_new_wins_even_while_orders_expire() {
        let first = Report::new(reading(10, json!({ "confirmed": 50 })), None);
        assert_eq!(first.sales[0].rate, None);

        let units = json!({ "reserved": 5, "confirmed": 4, "paid": 6, "expired": 40 });
        let second = Report::new(reading(12, units.clone()), Some(&first));
        let Sale { sold, paid, rate, .. } = second.sales[0];
        assert_eq!((sold, paid, rate, second.backlog), (15, 6, Some(2.5), 2));

        let repeated = Report::new(reading(12, units), Some(&second));
        assert_eq!(repeated.sales[0].rate, Some(2.5));
    }
}
