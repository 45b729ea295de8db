//! Everything at once: mixed quantities, payments, cancels, expiries and rebuys, on two apis.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream};
use serde_json::json;
use tokio::sync::Semaphore;

use super::steps::{expect_clean_audit, expect_stock, yuan};
use crate::support::{Api, Shop, until};

const BUYERS: usize = 20_000;
/// These come last, want one unit and keep it, so that whatever came back is sold again.
const LATECOMERS: usize = 2_000;
const TOTAL: i64 = 1_000;
/// Cancels take turns at the voucher's stock. On a loaded machine, a long queue of them times out.
static CANCELS_AT_ONCE: Semaphore = Semaphore::const_new(2);

#[derive(PartialEq)]
enum Habit {
    Keeps,
    Pays,
    Cancels,
    Forgets,
}
use Habit::*;

/// What a buyer does with their first order, and with each further one.
const HABITS: [&[Habit]; 7] = [
    &[Keeps],
    &[Pays],
    &[Cancels],
    &[Forgets],
    &[Cancels, Pays],
    &[Forgets, Keeps],
    &[Cancels, Forgets, Pays],
];

/// Returns the order that the buyer ends with, and its units.
async fn go_shopping(shop: &Shop, api: &Api, number: usize) -> Option<(String, i64)> {
    let (quantity, habits) = match number < BUYERS - LATECOMERS {
        true => (1 + number as i64 % 4, HABITS[number % HABITS.len()]),
        false => (1, HABITS[0]),
    };
    let (user, mut replaces) = (format!("buyer-{number}"), None);
    for habit in habits {
        let wish = json!({ "quantity": quantity, "replaces": replaces });
        let answer = api.buy("tea", &user).json(&wish).patiently().await;
        let order = match answer.kind() {
            "accepted" => answer.field("id"),
            // The request was repeated after `outcome_unknown`.
            "already_ordered" => answer.field("order_id"),
            "sold_out" | "not_enough_left" => return None,
            _ => panic!("{user} heard {}", answer.text),
        };
        assert_ne!(replaces.as_ref(), Some(&order), "{user} was refused a rebuy");
        if *habit != Keeps {
            let read = format!("/v1/orders/{order}");
            until("the order is confirmed", async || {
                let read = api.get(&read).by(&user).header("prefer", "wait=30");
                read.patiently().await.body["status"] == "confirmed"
            })
            .await;
        }
        match habit {
            Keeps => return Some((order, quantity)),
            Pays => {
                api.pay(&order, &user).patiently().await.expect(200);
                return Some((order, quantity));
            }
            Cancels => {
                let _turn = CANCELS_AT_ONCE.acquire().await.unwrap();
                api.step(&order, "cancel").by(&user).patiently().await.expect(200);
            }
            Forgets => {
                shop.execute(&format!("UPDATE orders SET pay_by = now() WHERE id = '{order}'"))
                    .await;
                let expired = format!("orders WHERE id = '{order}' AND status = 'expired'");
                until("it has expired", async || shop.count(&expired).await == 1).await;
            }
        }
        replaces = Some(order);
    }
    None
}

#[tokio::test(flavor = "multi_thread")]
async fn slow_twenty_thousand_buyers_end_with_exactly_the_total_sold() {
    let shop = Shop::open().await;
    shop.start("api").await;
    let terms = json!({ "id": "tea", "total": TOTAL, "max_quantity": 4, "max_rebuys": 2,
                        "price": yuan(1990), "pay_within_seconds": 3_600 });
    shop.create_voucher_with(terms).await;
    let apis = shop.apis();

    let mut told = BTreeMap::new();
    for wave in [0..BUYERS - LATECOMERS, BUYERS - LATECOMERS..BUYERS] {
        shop.redis_catches_up("tea").await;
        let buyers = wave.map(|number| go_shopping(&shop, &apis[number / 4 % 2], number));
        let kept: Vec<_> = stream::iter(buyers).buffer_unordered(128).collect().await;
        told.extend(kept.into_iter().flatten());
    }

    assert_eq!(told.values().sum::<i64>(), TOTAL);
    expect_clean_audit(&shop).await;
    let live =
        "SELECT id::text, quantity::bigint FROM orders WHERE status IN ('confirmed', 'paid')";
    let stored = shop.query(live).await;
    assert_eq!(told, stored.iter().map(|row| (row.get(0), row.get(1))).collect());
    expect_stock(&shop, "tea", 0, 0).await;
    for status in ["cancelled", "expired"] {
        let replaced = shop.count(&format!("former_orders WHERE status = '{status}'")).await;
        assert!(replaced > 0, "nobody bought again after an order was {status}");
    }
    shop.expect_no_dead_letters().await;
}
