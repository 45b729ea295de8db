//! Data that a release stored opens whole. The dump of each release is in this folder, and is never edited.

mod story;

use std::collections::BTreeMap;
use std::path::Path;

use seckill_domain::webhook::Secret;
use seckill_schema::migrations;
use serde_json::{Value, json};

use crate::limits::{ask, phone};
use crate::selling::steps::{cancel, code_of, expect_clean_audit, redeem, replacing, win};
use crate::staff::{each, history};
use crate::support::{Drand, Event, Manner, Receiver, Shop, read_repository, until};

/// The fields that follow the time of the answer itself.
const CLOCKS: [&str; 3] = ["server_time", "as_of", "lag_seconds"];
const TOPICS: [&str; 3] = ["orders.v1", "vouchers.v1", "entries.v1"];

/// What a release answered to an admin just before its dump, by path. An answer that cannot be asked for
/// again, such as a till's key, has a name in place of a path.
type Answers = BTreeMap<String, Value>;

/// Leaves a file that a release stores in `target/tmp/release`.
pub fn offer(name: &str, text: &str) {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("release");
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join(name), text).unwrap();
}

fn file(name: &str) -> String {
    read_repository(&format!("services/cli/tests/e2e/releases/{name}"))
}

pub async fn shop_of(version: &str) -> Shop {
    restore(&file(&format!("{version}.sql")), Vec::new()).await
}

async fn restore(dump: &str, settings: seckill_sandbox::Settings) -> Shop {
    let shop = Shop::unmigrated(settings).await;
    shop.connect().await.batch_execute(&dump.replace("released", &shop.namespace)).await.unwrap();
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
    for topic in TOPICS {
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

async fn expect_same_answers(shop: &Shop, answers: &Answers) {
    // Reading a code adds to the order's history, so it comes after that history.
    for (path, then) in answers.iter().rev().filter(|(name, _)| name.starts_with('/')) {
        expect_kept(then, &shop.api().get(path).by_admin().await.expect(200).body, path);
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
    let answers: Answers = serde_json::from_str(&file("0.2.0.json")).unwrap();
    expect_same_answers(&shop, &answers).await;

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

#[tokio::test]
async fn the_database_of_0_3_0_gives_the_same_answers_and_its_shop_goes_on() {
    let answers = serde_json::from_str(&file("0.3.0.json")).unwrap();
    expect_story_goes_on(&file("0.3.0.sql"), &answers).await;
}

#[tokio::test]
async fn slow_so_does_a_dump_of_this_build() {
    let (dump, answers) = story::play(&Drand::start(&[Manner::Down]).await).await;
    offer(concat!(env!("CARGO_PKG_VERSION"), ".sql"), &dump);
    offer(concat!(env!("CARGO_PKG_VERSION"), ".json"), &story::as_file(&answers));
    expect_story_goes_on(&dump, &answers).await;
}

async fn expect_story_goes_on(dump: &str, answers: &Answers) {
    let drand = Drand::start(&[Manner::Down]).await;
    let shop = restore(dump, story::settings(&drand)).await;
    shop.run(&["migrate"]).await.expect_code(0);
    let api = shop.start("api").await.api();
    expect_same_answers(&shop, answers).await;
    let types = each(answers["/v1/users/ann"]["journal"].as_array().unwrap(), "type");
    assert_eq!(
        types,
        json!(["payment", "refused_payment", "redemption", "undo", "redemption", "refund"])
    );

    let waiting = waiting_events(&shop).await;
    assert_eq!(waiting.len(), 2);
    expect_drained(&shop, &waiting).await;
    let is_checked = async || shop.count("loss_check WHERE checked = history_id()").await == 1;
    until("the restore is checked for losses", is_checked).await;
    assert_eq!(api.get("/v1/halt").by_admin().await.body, answers["/v1/halt"]);
    shop.buy("tea", "newcomer").await.expect_problem(409, "paused");
    api.delete("/v1/halt").by_admin().await.expect(204);
    win(&shop, "tea", "newcomer", json!({})).await;

    expect_till_goes_on(&shop, answers).await;
    for (voucher, user, number) in [
        ("large", "cat", "+8613800000009"),
        ("large", "cats-other-account", "+8613800000001"),
        ("small", "forgotten", "+8613800000002"),
    ] {
        let again = ask(&api, voucher, "orders", user, phone(number));
        again.await.expect_problem(409, "limit_reached");
    }
    shop.buy("tea", "bot").await.expect_problem(403, "user_blocked");
    shop.buy("flood", "newcomer").await.expect_problem(409, "ended");
    let line = answers["/v1/vouchers/gala/entries"]["items"].as_array().unwrap();
    cancel(&shop, line[0]["order_id"].as_str().unwrap()).await;
    shop.served_order("gala", line[1]["user_id"].as_str().unwrap()).await;
    expect_webhook_goes_on(&shop, answers).await;

    shop.settle().await;
    let audit = shop.run(&["audit", "--json"]).await.expect_code(0).json();
    assert_eq!(audit["skipped"], json!([]));
}

async fn expect_till_goes_on(shop: &Shop, answers: &Answers) {
    let key = answers["the till's key"]["key"].as_str().unwrap();
    let scan = |code: &str, reference: &str| {
        let body = json!({ "code": answers[code]["code"], "reference": reference, "quantity": 1 });
        shop.api().post("/v1/redemptions").bearer(key).json(&body)
    };
    let repeat = scan("the old code", "receipt-1").await.expect(200);
    let mut first = answers["a redemption"].clone();
    first["voucher"]["name"] = "Green tea".into();
    expect_kept(&first, &repeat.body, "a redemption");
    scan("the old code", "receipt-2").await.expect_problem(404, "code_not_found");
    scan("the new code", "mistake").await.expect_problem(409, "redemption_undone");
    scan("the new code", "receipt-2").await.expect(201);
    scan("the new code", "receipt-3").await.expect_problem(409, "already_redeemed");
}

/// The endpoint is paused, and gets this test's own address before any notifier runs.
async fn expect_webhook_goes_on(shop: &Shop, answers: &Answers) {
    let (api, receiver) = (shop.api(), Receiver::start().await);
    let [id, secret] =
        ["id", "secret"].map(|it| answers["the webhook's secret"][it].as_str().unwrap());
    let path = format!("/v1/webhooks/{id}");
    let resume = json!({ "url": receiver.url, "paused": false });
    api.patch(&path).by_admin().json(&resume).await.expect(200);
    api.post(&format!("{path}/retry")).by_admin().await.expect(202);
    shop.start("notifier").await;
    let call = receiver.is_called(1).await.remove(0);
    let failed = &answers[&format!("{path}/failures")]["items"][0];
    assert_eq!([&json!(call.id()), &call.body["data"]], [&failed["id"], &failed["data"]]);
    let sent_at = call.header("webhook-timestamp").parse().unwrap();
    let signature = secret.parse::<Secret>().unwrap().sign(&call.id(), sent_at, &call.text);
    assert!(call.header("webhook-signature").contains(&signature));
}
