//! A voucher's figures, from one snapshot and without a lock.

use std::collections::{BTreeMap, HashMap};

use jiff::Timestamp;
use seckill_domain::{OrderStatus, VoucherId};
use seckill_schema::queries;

use crate::{
    Error, Ledger,
    postgres::{
        rows,
        tx::{Params, TxSettings},
    },
};

const CURVE_POINTS: i64 = 100;

#[derive(Debug, Clone, Copy, Default)]
pub struct Count {
    pub orders: i64,
    pub units: i64,
}

/// Sums in a currency's minor unit.
#[derive(Debug, Clone, Copy, Default)]
pub struct Money {
    /// Payments less refunds.
    pub revenue: i128,
    pub refunded: i128,
    /// Of the units that are paid for and can still be used.
    pub unredeemed: i128,
}

#[derive(Debug, Clone)]
pub struct Stats {
    /// A status that no order has may be missing.
    pub by_status: HashMap<OrderStatus, Count>,
    pub redeemed: i64,
    /// For each currency that anything was paid in.
    pub money: BTreeMap<String, Money>,
    /// Moments, with how many orders had been won by then.
    pub sales: Vec<(Timestamp, i64)>,
    pub sold_out_at: Option<Timestamp>,
    pub waiting: i64,
    pub as_of: Timestamp,
}

impl Ledger {
    /// The voucher's figures, or `None` if there is no such voucher. It reads only the orders that
    /// are past `confirmed`, and takes the other figures from the counters.
    pub async fn stats(&self, voucher: &VoucherId) -> Result<Option<Stats>, Error> {
        let tx = self.begin(TxSettings::SNAPSHOT).await?;
        let params: Params = &[&voucher.as_str()];
        let of_curve: Params = &[&voucher.as_str(), &CURVE_POINTS];
        let (counters, moved, curve) = tokio::try_join!(
            tx.query(queries::STATS_COUNTERS, params),
            tx.query(queries::STATS_MOVED, params),
            tx.query(queries::STATS_CURVE, of_curve)
        )?;
        tx.rollback().await?;
        let Some(counters) = counters.first() else { return Ok(None) };
        let count = |row, orders, units| {
            Ok::<_, Error>(Count { orders: rows::get(row, orders)?, units: rows::get(row, units)? })
        };
        let mut confirmed = count(counters, "confirmed_orders", "confirmed_units")?;
        let reserved = count(counters, "orders", "units")?.plus(confirmed, -1);

        let (mut by_status, mut money) = (HashMap::<_, Count>::new(), BTreeMap::<_, Money>::new());
        for row in &moved {
            let (status, part) = (rows::id(row, "status")?, count(row, "orders", "units")?);
            let sum = by_status.entry(status).or_default();
            (*sum, confirmed) = (sum.plus(part, 1), confirmed.plus(part, -1));
            let was_paid = matches!(status, OrderStatus::Paid | OrderStatus::Refunded);
            if let (true, Some(currency)) = (was_paid, rows::get(row, "price_currency")?) {
                let sum = money.entry(currency).or_default();
                sum.revenue += rows::id::<i128>(row, "kept")?;
                sum.refunded += rows::id::<i128>(row, "refunded")?;
                sum.unredeemed += rows::id::<i128>(row, "unused")?;
            }
        }
        by_status.extend([(OrderStatus::Reserved, reserved), (OrderStatus::Confirmed, confirmed)]);
        Ok(Some(Stats {
            by_status,
            money,
            sales: rows::each(&curve, |row| {
                Ok((rows::get(row, "created_at")?, rows::get(row, "seq")?))
            })?,
            redeemed: rows::get(counters, "redeemed")?,
            sold_out_at: rows::get(counters, "sold_out_at")?,
            waiting: rows::get(counters, "waiting")?,
            as_of: rows::get(counters, "now")?,
        }))
    }
}

impl Count {
    fn plus(self, other: Self, times: i64) -> Self {
        Self { orders: self.orders + times * other.orders, units: self.units + times * other.units }
    }
}
