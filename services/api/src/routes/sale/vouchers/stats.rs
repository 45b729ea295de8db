//! A voucher's figures. They are read one voucher at a time, and give way to a rush.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use axum::{Json, extract::State};
use jiff::Timestamp;
use moka::sync::Cache;
use seckill_domain::{OrderStatus, VoucherId};
use seckill_ledger::{Count, Money};
use serde::Serialize;
use tokio::sync::Mutex;
use utoipa::ToSchema;

use crate::{
    App,
    auth::Support,
    input::IdInPath,
    problem::{Code, Problem},
};

/// If a large voucher's figures are slow to read, they are used again for many times as long as that took.
const LARGE_ORDERS: i64 = 10_000;
const SLOW: Duration = Duration::from_millis(100);
const REUSE_FACTOR: u32 = 20;
const QUEUE_LIMIT: Duration = Duration::from_secs(20);
const MAX_VOUCHERS: u64 = 1_000;

/// The figures of one voucher at one moment.
#[derive(Clone, Serialize, ToSchema)]
pub(super) struct Stats {
    /// How many orders have each status.
    #[schema(value_type = BTreeMap<String, i64>)]
    orders: BTreeMap<&'static str, i64>,
    /// How many units those orders have.
    #[schema(value_type = BTreeMap<String, i64>)]
    units: BTreeMap<&'static str, i64>,
    /// Units that have been used, also those of orders that were refunded afterwards.
    redeemed: i64,
    /// Payments less refunds, by currency, in its minor unit.
    #[schema(value_type = BTreeMap<String, i64>)]
    revenue: BTreeMap<String, i128>,
    /// What has been refunded, in the same form.
    #[schema(value_type = BTreeMap<String, i64>)]
    refunded_value: BTreeMap<String, i128>,
    /// The part of the revenue whose units are not used yet, in the same form.
    #[schema(value_type = BTreeMap<String, i64>)]
    unredeemed_value: BTreeMap<String, i128>,
    /// The curve of the sale: up to 100 points, from its first order to its latest.
    sales: Vec<SalesPoint>,
    /// When the last unit went. It is null while a unit is free.
    #[schema(value_type = Option<String>, format = DateTime, required)]
    sold_out_at: Option<Timestamp>,
    /// Entries that wait in the line.
    waiting: i64,
    /// The moment of these figures. Those of a very large sale may be some seconds old.
    #[schema(value_type = String, format = DateTime)]
    as_of: Timestamp,
}

/// A point of a sale's curve.
#[derive(Clone, Serialize, ToSchema)]
struct SalesPoint {
    #[schema(value_type = String, format = DateTime)]
    at: Timestamp,
    /// How many orders had been won by then, whatever became of them.
    orders: i64,
}

pub(crate) struct StatsReader {
    turn: Mutex<()>,
    /// Each serves the requests that arrived before its time. So all who wait for one voucher share a read.
    latest: Cache<VoucherId, (Stats, Instant)>,
}

impl StatsReader {
    pub(crate) fn new() -> Self {
        Self { turn: Mutex::default(), latest: Cache::new(MAX_VOUCHERS) }
    }
}

/// Read a voucher's figures
///
/// Needs `seckill:support`. It takes no lock, and during a rush it may wait a few seconds for its turn.
#[utoipa::path(get, path = "/v1/vouchers/{id}/stats", operation_id = "voucher_stats", tag = "Vouchers", security(("token" = [])),
    params(("id" = String, Path, example = "coffee")),
    responses(
        (status = 200, description = "The figures", body = Stats),
        (status = 404, description = "`voucher_not_found`")))]
pub(super) async fn read(
    _: Support,
    State(app): State<App>,
    IdInPath(id): IdInPath<VoucherId>,
) -> Result<Json<Stats>, Problem> {
    let arrived = Instant::now();
    let _turn =
        tokio::time::timeout(QUEUE_LIMIT, app.stats.turn.lock()).await.map_err(|_| Code::Busy)?;
    if let Some((stats, _)) = app.stats.latest.get(&id).filter(|(_, until)| arrived < *until) {
        return Ok(Json(stats));
    }
    let timed = async {
        let began = Instant::now();
        (app.ledger.stats(&id).await, began, began.elapsed())
    };
    let (stats, began, took) = app.throttle.run(timed).await;
    let stats = stats?.ok_or(Code::VoucherNotFound)?;
    // If a small voucher is slow, the cause is something else, such as opening a connection.
    let is_large = stats.by_status.values().map(|count| count.orders).sum::<i64>() > LARGE_ORDERS;
    let stats = Stats::from(stats);
    let until = if is_large && took > SLOW { Instant::now() + took * REUSE_FACTOR } else { began };
    app.stats.latest.insert(id, (stats.clone(), until));
    Ok(Json(stats))
}

impl From<seckill_ledger::Stats> for Stats {
    fn from(stats: seckill_ledger::Stats) -> Self {
        let seckill_ledger::Stats {
            by_status,
            redeemed,
            money,
            sales,
            sold_out_at,
            waiting,
            as_of,
        } = stats;
        let each = |figure: fn(&Count) -> i64| {
            let of =
                |status: &OrderStatus| (status.as_str(), by_status.get(status).map_or(0, figure));
            OrderStatus::ALL.iter().map(of).collect()
        };
        let (orders, units) = (each(|count| count.orders), each(|count| count.units));
        let sums = |figure: fn(&Money) -> i128| {
            money.iter().map(|(currency, money)| (currency.clone(), figure(money))).collect()
        };
        Self {
            orders,
            units,
            redeemed,
            revenue: sums(|money| money.revenue),
            refunded_value: sums(|money| money.refunded),
            unredeemed_value: sums(|money| money.unredeemed),
            sales: sales.into_iter().map(|(at, orders)| SalesPoint { at, orders }).collect(),
            sold_out_at,
            waiting,
            as_of,
        }
    }
}
