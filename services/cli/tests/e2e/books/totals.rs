//! Whatever happens to the orders, the journal's totals equal the figures, in every currency and on every
//! zone's days.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use jiff::Timestamp;
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed, TestRunner},
};
use serde_json::{Value, json};

use super::{scan, till_in};
use crate::{
    selling::steps::{paid, refund, undo},
    staff::{by_desk, stats},
    support::Shop,
};

const CURRENCIES: [&str; 3] = ["CNY", "JPY", "KWD"];
const STORES: [&str; 2] = ["bund", "airport"];
/// Berlin's clocks go back on 25 October 2026, and New York's on 1 November.
const NIGHTS: [&str; 2] = ["2026-10-25T01:00:00Z", "2026-11-01T06:00:00Z"];
const ZONES: [&str; 5] =
    ["UTC", "Europe/Berlin", "America/New_York", "Asia/Kathmandu", "Pacific/Kiritimati"];

#[derive(Debug, Clone, Copy)]
enum Step {
    Redeem { store: usize, units: i64, is_undone: bool },
    RefundPart { units: i64, restock: bool },
    RefundAll,
    PayAgain,
}

/// An order's currency, its units and what happens to it.
type Life = (usize, i64, Vec<Step>);

fn life() -> impl Strategy<Value = Life> {
    let step = prop_oneof![
        5 => (0..2_usize, 1..3_i64, any::<bool>()).prop_map(|(store, units, is_undone)| Step::Redeem { store, units, is_undone }),
        3 => (1..3_i64, any::<bool>()).prop_map(|(units, restock)| Step::RefundPart { units, restock }),
        1 => Just(Step::RefundAll),
        1 => Just(Step::PayAgain),
    ];
    (0..CURRENCIES.len(), 1..7_i64, prop::collection::vec(step, 0..6))
}

/// Returns the order as the shop last saw it.
async fn live(shop: &Shop, voucher: &str, user: usize, (_, units, steps): &Life) -> Value {
    let ((order, code), api) = (paid(shop, voucher, &user.to_string(), *units).await, shop.api());
    for (number, step) in steps.iter().enumerate() {
        let reference = number.to_string();
        let call = match *step {
            Step::Redeem { store, units, .. } => {
                scan(&api, &till_in(STORES[store]), &code, &reference, units)
            }
            Step::RefundPart { units, restock } => {
                let terms = json!({ "payment_reference": "charge", "quantity": units, "reference": reference, "restock": restock });
                refund(&api, &order, terms)
            }
            Step::RefundAll => refund(&api, &order, json!({ "payment_reference": "charge" })),
            Step::PayAgain => api.pay(&order, &reference),
        };
        let answer = call.patiently().await;
        assert!(matches!(answer.status, 200 | 201 | 409), "{}", answer.text);
        if let (Step::Redeem { is_undone: true, .. }, 201) = (step, answer.status) {
            by_desk(undo(&api, &answer)).patiently().await.expect(200);
        }
    }
    shop.order(&order).await
}

async fn items(shop: &Shop, path: &str) -> Vec<Value> {
    let page = by_desk(shop.api().get(path)).patiently().await.expect(200).body;
    assert_eq!(page.get("next_cursor"), None);
    page["items"].as_array().unwrap().clone()
}

fn number(value: &Value) -> i64 {
    value.as_i64().unwrap_or(0)
}

async fn expect_figures(shop: &Shop, voucher: &str, currency: &str, orders: &[&Value]) {
    let totals = items(shop, &format!("/v1/journal/totals?voucher_id={voucher}")).await;
    assert!(totals.iter().all(|total| total["amount"]["currency"] == currency));
    let [paid, refunded, used, undone] = ["payment", "refund", "redemption", "undo"].map(|kind| {
        totals
            .iter()
            .find(|total| total["type"] == kind)
            .map_or(0, |total| number(&total["amount"]["amount"]))
    });
    let [bought, returned, redeemed] = ["quantity", "refunded", "redeemed"].map(|units| {
        orders.iter().map(|it| number(&it[units]) * number(&it["price"]["amount"])).sum::<i64>()
    });
    assert_eq!([paid, refunded, used - undone], [bought, returned, redeemed]);
    let figures = stats(shop, voucher).await;
    let shown = ["revenue", "refunded_value", "unredeemed_value"]
        .map(|name| number(&figures[name][currency]));
    assert_eq!(shown, [paid - refunded, refunded, paid - refunded - used + undone]);
}

/// The totals by day, store and voucher are those that the entries give on the zone's calendar.
async fn expect_days(shop: &Shop, zone: &str) {
    let key = |day: Value, it: &Value| {
        json!([day, it["store"], it["voucher_id"], it["type"], it["amount"]["currency"]])
            .to_string()
    };
    let mut expected: BTreeMap<String, [i64; 3]> = BTreeMap::new();
    for entry in items(shop, "/v1/journal?limit=1000").await {
        let at: Timestamp = entry["at"].as_str().unwrap().parse().unwrap();
        let sums = expected.entry(key(json!(at.in_tz(zone).unwrap().date()), &entry)).or_default();
        *sums = [
            sums[0] + 1,
            sums[1] + number(&entry["quantity"]),
            sums[2] + number(&entry["amount"]["amount"]),
        ];
    }
    let totals =
        items(shop, &format!("/v1/journal/totals?by=day,store,voucher&time_zone={zone}")).await;
    let sums = |it: &Value| {
        (
            key(it["day"].clone(), it),
            [&it["count"], &it["quantity"], &it["amount"]["amount"]].map(number),
        )
    };
    assert_eq!(BTreeMap::from_iter(totals.iter().map(sums)), expected, "{zone}");
}

async fn add_up(shop: &Shop, lives: Vec<Life>, quarters: Vec<i64>) {
    let create = async |(currency, amount)| {
        let price = json!({ "amount": amount, "currency": currency });
        shop.create_voucher_with(json!({ "total": 1_000, "max_quantity": 6, "price": price })).await
    };
    let vouchers = join_all(CURRENCIES.into_iter().zip([1_990, 500, 1_250]).map(create)).await;
    let orders = join_all(
        lives.iter().enumerate().map(|(user, life)| live(shop, &vouchers[life.0], user, life)),
    )
    .await;
    for (voucher, currency) in vouchers.iter().zip(CURRENCIES) {
        let own = Vec::from_iter(orders.iter().filter(|order| order["voucher_id"] == *voucher));
        expect_figures(shop, voucher, currency, &own).await;
    }

    // The entries move to quarter hours around those nights. Some come close to each midnight that a zone has there.
    let [first, second] = NIGHTS;
    let spread = format!(
        "UPDATE order_history h SET at = (ARRAY['{first}', '{second}']::timestamptz[])[1 + n % 2]
             + (ARRAY{quarters:?})[1 + n % {}] * interval '15 minutes' - n % 3 * interval '1 microsecond'
         FROM (SELECT ctid AS place, row_number() OVER (ORDER BY version, note, quantity, amount) AS n FROM order_history) numbered
         WHERE h.ctid = place",
        quarters.len()
    );
    shop.execute(&spread).await;
    for zone in ZONES {
        expect_days(shop, zone).await;
    }
}

#[test]
fn the_totals_equal_the_figures_in_every_currency_and_zone() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let shop = runtime.block_on(Shop::open());
    let config = Config {
        cases: 4,
        rng_seed: RngSeed::Fixed(10),
        max_shrink_iters: 0,
        failure_persistence: None,
        ..Config::default()
    };
    // Before each change of the clocks, midnight is 3 or 2 hours earlier, and afterwards it is 22 or 23 hours later.
    let quarter = prop_oneof![-14..-5_i64, 83..94_i64, -100..100_i64];
    let cases = (prop::collection::vec(life(), 15..25), prop::collection::vec(quarter, 61));
    let run = |(lives, quarters)| {
        runtime.block_on(add_up(&shop, lives, quarters));
        Ok(())
    };
    TestRunner::new(config).run(&cases, run).unwrap();

    runtime.block_on(async {
        assert_eq!(shop.number("SELECT count(DISTINCT movement) FROM order_history").await, 5);
        let long_day = "order_history WHERE movement IS NOT NULL AND at BETWEEN '2026-10-25 22:00Z' AND '2026-10-25 22:59Z'";
        assert!(shop.count(long_day).await > 0, "nothing fell into the 25th hour of Berlin's day");
        shop.audit().await;
    });
}
