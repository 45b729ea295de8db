//! Data that a release stored opens whole. The dump of each release is in this folder, and is never edited.

use std::collections::BTreeMap;

use seckill_schema::migrations;
use serde_json::{Value, json};

use crate::selling::steps::{cancel, code_of, expect_clean_audit, redeem, replacing, win};
use crate::staff::history;
use crate::support::{Event, Shop, read_repository};

/// The fields that give the time of the answer itself.
const CLOCKS: [&str; 2] = ["server_time", "as_of"];

fn file(name: &str) -> String {
    read_repository(&format!("services/cli/tests/e2e/releases/{name}"))
}

pub async fn shop_of(version: &str) -> Shop {
    let shop = Shop::unmigrated(Vec::new()).await;
    let dump = file(&format!("{version}.sql")).replace("released", &shop.namespace);
    shop.connect().await.batch_execute(&dump).await.unwrap();
    shop
}

/// The shop of 0.1.0, after release 0.2 has run `migrate` and never `migrate --finish`.
pub async fn half_upgraded_shop() -> Shop {
    let shop = shop_of("0.1.0").await;
    shop.execute(migrations::RECORDS).await;
    for (step, sql) in migrations::ALL[1].steps() {
        shop.execute(&sql.replace(" CONCURRENTLY", "")).await;
        shop.execute(&format!("INSERT INTO migration_steps VALUES (2, '{step}')")).await;
    }
    shop
}

/// Puts a reservation on Kafka as the release had written it, and has a consumer alone confirm it.
async fn expect_old_message_confirmed(shop: &Shop) {
    let reserved =
        "SELECT key, payload FROM outbox, unnest(types, keys, payloads) AS e (type, key, payload)
                    WHERE type = 'seckill.order.reserved'";
    let row = shop.query(reserved).await.remove(0);
    let (key, payload): (String, String) = (row.get(0), row.get(1));
    let headers = [("ce_specversion", "1.0"), ("ce_type", "seckill.order.reserved")];
    let headers = headers.map(|(name, value)| (name.into(), value.into())).into();
    let message =
        Event { key: key.clone(), headers, payload: payload.into(), partition: 0, offset: 0 };
    shop.topic("orders.v1").produce(&[message]).await;
    shop.start("consumer").await;
    shop.order_becomes(&key, "confirmed").await;
}

/// Starts the other roles, and asserts that the events with these ids reach Kafka.
async fn expect_drained(shop: &Shop, event_ids: &[String]) {
    expect_old_message_confirmed(shop).await;
    shop.start_all(["relay", "reconciler"]).await;
    shop.settle().await;
    let mut events = Vec::new();
    for topic in ["orders.v1", "vouchers.v1", "entries.v1"] {
        events.extend(shop.topic(topic).read().await);
    }
    for id in event_ids {
        let is_it = |event: &Event| event.headers.get("ce_id") == Some(id);
        assert!(events.iter().any(is_it), "{id} was not published");
    }
}

async fn waiting_events(shop: &Shop) -> Vec<String> {
    let ids = "SELECT unnest(event_ids)::text FROM outbox";
    shop.query(ids).await.iter().map(|row| row.get(0)).collect()
}

/// A later release may add fields, and nothing else.
fn expect_kept(then: &Value, now: &Value, path: &str) {
    match (then, now) {
        (Value::Object(fields), Value::Object(_)) => {
            for (name, value) in fields.iter().filter(|(name, _)| !CLOCKS.contains(&name.as_str()))
            {
                expect_kept(value, &now[name], &format!("{path} {name}"));
            }
        }
        (Value::Array(then), Value::Array(now)) if then.len() == now.len() => {
            then.iter().zip(now).for_each(|(then, now)| expect_kept(then, now, path));
        }
        _ => assert_eq!(then, now, "{path}"),
    }
}

#[tokio::test]
async fn the_database_of_0_1_0_migrates_drains_and_passes_the_audit() {
    expect_0_1_0_whole(shop_of("0.1.0").await).await;
}

#[tokio::test]
async fn so_does_one_whose_upgrade_to_0_2_was_never_finished() {
    expect_0_1_0_whole(half_upgraded_shop().await).await;
}

async fn expect_0_1_0_whole(shop: Shop) {
    shop.run(&["migrate"]).await.expect_code(0);

    let api = shop.start("api").await.api();
    let statuses = async || {
        let page = api.get("/v1/orders").by_admin().await.expect(200).body;
        let text = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
        let orders = page["items"].as_array().unwrap().iter();
        orders
            .map(|order| (text(&order["user_id"]), text(&order["status"])))
            .collect::<BTreeMap<_, _>>()
    };
    // Each buyer is named after the status of their order.
    let stored = statuses().await;
    assert!(stored.len() == 6 && stored.iter().all(|(user, status)| user == status), "{stored:?}");
    for status in stored.values() {
        for list in ["/v1/orders", "/v1/vouchers/coffee/orders"] {
            let page =
                api.get(&format!("{list}?status={status}")).by_admin().await.expect(200).body;
            let users: Vec<_> =
                page["items"].as_array().unwrap().iter().map(|it| &it["user_id"]).collect();
            assert_eq!(users, [status], "{list}");
        }
    }
    let order_of = async |user| shop.buy("coffee", user).patiently().await.field("order_id");
    for (user, later) in [
        ("paid", &["paid"][..]),
        ("cancelled", &["cancelled"]),
        ("expired", &["expired"]),
        ("refunded", &["paid", "refunded"]),
    ] {
        let id = order_of(user).await;
        let (entries, outline) = history(&shop, &format!("orders/{id}")).await;
        let first = [json!(["reserved", user]), json!(["confirmed", null])].into_iter();
        assert_eq!(
            outline,
            Value::from_iter(first.chain(later.iter().map(|it| json!([it, null]))))
        );
        let [.., before, last] = &entries[..] else { unreachable!() };
        assert_eq!(last["changes"], json!({ "status": { "from": before["type"], "to": user } }));
        let order = shop.order(&id).await;
        assert_eq!([&last["at"], &last["version"]], [&order["updated_at"], &order["version"]]);
    }
    assert_eq!(history(&shop, "vouchers/coffee").await.1, json!([["created", null]]));
    assert_eq!(shop.voucher("coffee").await["pay_within_seconds"], 900);
    let waiting = waiting_events(&shop).await;
    assert_eq!(waiting.len(), 3);

    expect_drained(&shop, &waiting).await;
    assert_eq!(statuses().await["reserved"], "confirmed");
    shop.buy("coffee", "cancelled").await.expect_problem(409, "already_ordered");
    shop.buy("coffee", "blocked").await.expect_problem(403, "user_blocked");
    shop.confirmed_order("coffee", "newcomer").await;
    redeem(&api, &code_of(&shop, &order_of("paid").await).await, "receipt", None).await.expect(201);
    api.edit("coffee", json!({ "max_rebuys": 1 })).await.expect(200);
    win(&shop, "coffee", "expired", replacing(&order_of("expired").await)).await;
    api.post("/v1/users/refunded/erase").by_admin().await.expect(200);
    shop.settle().await;
    shop.audit().await;
}

#[tokio::test]
async fn the_database_of_0_2_0_gives_the_same_answers_drains_and_passes_the_audit() {
    let shop = shop_of("0.2.0").await;
    shop.run(&["migrate"]).await.expect_code(0);
    let api = shop.start("api").await.api();
    // What that release answered to an admin, by path, just before the dump.
    let answers: BTreeMap<String, Value> = serde_json::from_str(&file("0.2.0.json")).unwrap();
    // Reading a code adds to the order's history, so it comes after that history.
    for (path, then) in answers.iter().rev() {
        expect_kept(then, &api.get(path).by_admin().await.expect(200).body, path);
    }

    let waiting = waiting_events(&shop).await;
    assert!(waiting.len() as i64 > shop.count("outbox").await, "the outbox has a bundle");
    expect_drained(&shop, &waiting).await;

    // One of this order's two units is redeemed, and one entry of the draw still waits.
    let order_of = async |rows: &str| -> String {
        shop.query(&format!("SELECT id::text FROM orders WHERE {rows}")).await[0].get(0)
    };
    let code = code_of(&shop, &order_of("user_id = 'redeemed'").await).await;
    redeem(&api, &code, "receipt-2", Some(1)).await.expect(201);
    redeem(&api, &code, "receipt-3", Some(1)).await.expect_problem(409, "already_redeemed");
    cancel(&shop, &order_of("voucher_id = 'gala'").await).await;
    let line = answers["/v1/vouchers/gala/entries"]["items"].as_array().unwrap();
    let next = line.iter().find(|entry| entry["status"] == "waiting").unwrap();
    shop.served_order("gala", next["user_id"].as_str().unwrap()).await;
    expect_clean_audit(&shop).await;
}
