//! What other teams rely on: published messages fit their schemas, and standard clients read them.

use std::collections::BTreeSet;
use std::process::Command;

use serde_json::{Value, json};

use crate::line::steps::{give_seed, leave};
use crate::selling::steps::{call_off, code_of, paid, part, redeem, refund, undo, yuan};
use crate::support::{Event, Role, Shop, buyers, read_repository, repository, until};

fn json_file(path: &str) -> Value {
    serde_json::from_str(&read_repository(&format!("schema/{path}"))).unwrap()
}

/// The AsyncAPI document's messages that have a type.
fn documented() -> Vec<Value> {
    let document = json_file("asyncapi.json");
    let channels = document["channels"].as_object().unwrap().values();
    let messages = channels.flat_map(|channel| channel["messages"].as_object().unwrap().values());
    messages.filter(|message| message.get("name").is_some()).cloned().collect()
}

#[track_caller]
pub fn expect_valid(schema: &str, value: &Value) {
    let options = jsonschema::options().should_validate_formats(true);
    if let Err(error) = options.build(&json_file(schema)).unwrap().validate(value) {
        panic!("{value} does not fit {schema}: {error}");
    }
}

fn expect_documented(event: &Event) {
    let message =
        documented().into_iter().find(|message| message["name"] == event.header("ce_type"));
    let message = message.unwrap_or_else(|| panic!("{} is not documented", event.kind()));
    let payload = message["payload"]["$ref"].as_str().unwrap();
    expect_valid(message["headers"]["$ref"].as_str().unwrap(), &json!(event.headers));
    expect_valid(payload, &event.json());
    let (value, text) = (event.json(), |field: &Value| field.as_str().map(String::from));
    let of_entry = || Some([text(&value["voucher_id"])?, text(&value["user_id"])?].join(":"));
    assert_eq!(text(&value["id"]).or_else(of_entry).unwrap(), event.key);
    let headers = &json_file("events/headers.json")["properties"];
    assert!(event.headers.keys().all(|name| headers.get(name).is_some()), "{:?}", event.headers);
    let described = &json_file(payload)["properties"];
    for field in event.json().as_object().unwrap().keys() {
        assert!(described.get(field).is_some(), "{field} is missing from {payload}");
    }
}

/// The messages that released versions published.
fn samples() -> Vec<Event> {
    let sample = |line: &str| {
        let sample: Value = serde_json::from_str(line).unwrap();
        Event {
            key: sample["key"].as_str().unwrap().into(),
            headers: serde_json::from_value(sample["headers"].clone()).unwrap(),
            payload: sample["value"].to_string().into(),
            ..Event::default()
        }
    };
    read_repository("schema/events/samples.jsonl").lines().map(sample).collect()
}

/// One event of each type, as lines for `samples.jsonl`. Each is the shortest of its type, whose fields the
/// others have too.
fn as_samples<'a>(shop: &Shop, events: impl Iterator<Item = &'a Event> + Clone) -> String {
    let line = |message: &Value| {
        let of_type = events.clone().filter(|event| message["name"] == event.header("ce_type"));
        let event = of_type.min_by_key(|event| event.payload.len()).unwrap();
        let sample = json!({ "key": event.key, "headers": event.headers, "value": event.json() });
        format!("{sample}\n").replace(&shop.namespace, "seckill")
    };
    documented().iter().map(line).collect()
}

#[tokio::test]
async fn every_type_of_event_is_published_as_documented_and_keeps_its_released_fields() {
    let shop = Shop::open().await;
    let (past, future) = ("2001-01-01T00:00:00Z", "2101-01-01T00:00:00Z");
    let terms = json!({ "total": 3, "pay_within_seconds": 900, "line_pay_within_seconds": 900,
                        "starts_at": past, "ends_at": future,
                        "price": yuan(1990), "metadata": { "sku": "C-100" }, "redeem_until": future,
                        "group": "drinks", "one_per": ["sub"],
                        "members": { "scope": "club:gold", "until": past } });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms.clone()).await);
    let mut orders = Vec::new();
    for user in ["ann", "bob", "王五"] {
        orders.push(shop.confirmed_order(&voucher, user).await);
    }
    let more_time = api.patch(&format!("/v1/orders/{}", orders[0])).by_admin();
    let later = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(1);
    more_time.json(&json!({ "pay_by": later })).await.expect(200);
    api.pay(&orders[0], "charge").await.expect(200);
    let used = redeem(&api, &code_of(&shop, &orders[0]).await, "receipt", None).await.expect(201);
    undo(&api, &used).by_admin().await.expect(200);
    api.step(&orders[0], "refund").by_admin().await.expect(200);
    api.step(&orders[1], "cancel").by("bob").await.expect(200);
    shop.execute("UPDATE orders SET pay_by = now() WHERE status = 'confirmed'").await;
    let expired = shop.order_becomes(&orders[2], "expired").await;
    api.edit(&voucher, json!({ "name": "Tea" })).await.expect(200);
    let called_off = shop.create_voucher_with(terms.clone()).await;
    api.edit(&called_off, json!({ "max_quantity": 2, "stores": ["bund"], "redeem_from": past }))
        .await
        .expect(200);
    let (two, _) = paid(&shop, &called_off, "ann", 2).await;
    refund(&api, &two, part("return", 1)).await.expect(200);
    call_off(&api, &called_off).await.expect(200);
    let unsold = shop.create_voucher_with(terms).await;
    api.delete(&format!("/v1/vouchers/{unsold}")).by_admin().await.expect(204);
    let draw = shop.create_draw(json!({ "total": 1, "seed_source": "a beacon" })).await;
    shop.queue(&draw, &["ann"]).await;
    leave(&api, &draw, "ann").await.expect(200);
    shop.start_draw(&draw).await;
    give_seed(&api, &draw, "7").await.expect(200);
    shop.settle().await;

    let mut events = Vec::new();
    for topic in ["orders.v1", "vouchers.v1", "entries.v1"] {
        events.extend(shop.topic(topic).read().await);
    }
    events.iter().chain(&samples()).for_each(expect_documented);
    // The draw's voucher has few terms, so the samples are compared with the others' events.
    events.sort_by_key(|event| event.key == draw);
    let of_kind = |kind: &str| events.iter().find(|event| event.kind() == kind).unwrap();
    assert_eq!(of_kind("order.expired").json(), expired, "the value is what REST gives");
    assert_eq!(of_kind("order.redeemed").json(), used.body["order"]);
    for (kind, staff) in [
        ("order.reserved", ""),
        ("order.confirmed", ""),
        ("order.cancelled", ""),
        ("order.expired", ""),
        ("order.updated", "the-admin"),
        ("order.paid", "the-cashier"),
        ("order.redeemed", "the-till"),
        ("order.refunded", "the-admin"),
        ("order.redemption_undone", "the-admin"),
        ("order.partly_refunded", "the-cashier"),
        ("voucher.cancelled", "the-admin"),
        ("voucher.created", "the-admin"),
        ("voucher.deleted", "the-admin"),
    ] {
        assert_eq!(of_kind(kind).header("ce_authid"), staff, "{kind}");
        let kind_of_user = if staff.is_empty() { "" } else { "app_user" };
        assert_eq!(of_kind(kind).header("ce_authtype"), kind_of_user, "{kind}");
    }
    assert_eq!(
        events.iter().map(|event| event.header("ce_id")).collect::<BTreeSet<_>>().len(),
        events.len()
    );

    assert_eq!(events.iter().map(Event::kind).collect::<BTreeSet<_>>().len(), documented().len());
    let has_terms = |event: &&Event| event.key != draw || event.kind() == "voucher.drawn";
    crate::releases::offer("samples.jsonl", &as_samples(&shop, events.iter().filter(has_terms)));
    for sample in samples() {
        let (then, now) = (sample.json(), of_kind(sample.kind()));
        assert!(sample.headers.keys().all(|name| now.headers.contains_key(name)));
        for (field, value) in then.as_object().unwrap() {
            let same_type =
                std::mem::discriminant(value) == std::mem::discriminant(&now.json()[field]);
            assert!(same_type, "{} has lost {field}", sample.kind());
        }
    }
}

#[tokio::test]
async fn the_consumer_still_reads_released_messages() {
    let shop = Shop::migrated().await;
    let of_orders: Vec<_> =
        samples().into_iter().filter(|event| event.kind().starts_with("order.")).collect();
    let reserved = of_orders.iter().filter(|event| event.kind() == "order.reserved");
    shop.start_all(["api", "consumer"]).await;
    for order in reserved.clone().map(Event::json) {
        let [id, voucher, user] =
            ["id", "voucher_id", "user_id"].map(|field| order[field].as_str().unwrap());
        shop.create_voucher_with(json!({ "id": voucher, "total": 1 })).await;
        shop.buy(voucher, user).await.expect(202);
        let rename =
            format!("UPDATE reservations SET order_id = '{id}' WHERE voucher_id = '{voucher}'");
        shop.execute(&rename).await;
    }

    let topic = shop.topic("orders.v1");
    topic.produce(&of_orders).await;
    until("all are read", async || topic.lag(&shop.namespace).await == 0).await;
    for event in reserved {
        assert_eq!(shop.order(&event.key).await["status"], "confirmed");
    }
    assert_eq!(shop.topic("orders.v1.dlq").read().await, []);
}

/// Compiles a program against the official client, with every warning an error, and starts it.
async fn java(shop: &Shop, source: &str, arguments: &[&str]) -> Role {
    let (source, jars) = (repository().join(source), seckill_sandbox::kafka_jars().await.unwrap());
    let classes = format!("{}/*:{}", jars.display(), shop.dir().display());
    let mut compile = Command::new("javac");
    compile
        .args(["-Xlint:all,-path", "-Werror", "-proc:none", "-cp", &classes, "-d"])
        .arg(shop.dir())
        .arg(&source);
    shop.adopt("javac", compile).finished().await.expect_code(0);
    let mut run = Command::new("java");
    run.args(["-cp", &classes]).arg(source.file_stem().unwrap()).args(arguments);
    shop.adopt("java", run)
}

#[tokio::test]
async fn slow_kcat_and_the_java_client_read_the_events_and_java_picks_the_same_partitions() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(30).await;
    let winners = shop.rush(&voucher, &buyers(0..30)).await.winners();
    shop.settle().await;
    let topic = shop.topic("orders.v1");
    let events = topic.read().await;

    let kcat =
        format!(r#"kcat -C -e -q -b "$SECKILL_KAFKA_BROKERS" -t {} -f '%k %h\n'"#, topic.name);
    let listing = shop.shell(&kcat).await.expect_code(0).stdout;
    for order in winners.values() {
        let start = format!("{order} ce_specversion=1.0,ce_id={order},");
        let line = listing.lines().find(|line| line.starts_with(&start)).unwrap();
        assert!(
            line.contains("ce_type=seckill.order.reserved,") && line.contains("traceparent=00-")
        );
    }

    topic.produce(&events[..5]).await;
    shop.confirmed_order(&shop.create_voucher(1).await, "last").await;
    let brokers = shop.setting("SECKILL_KAFKA_BROKERS");
    let feed = java(&shop, "docs/examples/OrderFeed.java", &[brokers, &topic.name]).await;
    until("the example has read it all", async || topic.lag("order-feed").await == 0).await;
    until("it has printed each event once", async || feed.stdout().lines().count() == 62).await;
    assert!(winners.values().all(|order| feed.stdout().matches(order).count() == 2));

    let keys: Vec<&str> = ["3"].into_iter().chain(events.iter().map(|event| &*event.key)).collect();
    let picked =
        java(&shop, "services/cli/tests/e2e/Partitions.java", &keys).await.finished().await;
    let used: Vec<_> = events.iter().map(|event| event.partition.to_string()).collect();
    assert_eq!(picked.expect_code(0).stdout.lines().collect::<Vec<_>>(), used);
}
