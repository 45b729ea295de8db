//! The switch that stops the whole shop. `failover/lost_commits.rs` has the halts that seckill makes itself.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::selling::steps::{ask, cancel, paid, redeem, refund, units, yuan};
use crate::support::{Shop, token, until};

async fn halt(shop: &Shop, terms: Value) -> Value {
    shop.api().put("/v1/halt").by_admin().json(&terms).await.expect(200).body
}

pub async fn resume(shop: &Shop) {
    shop.api().delete("/v1/halt").by_admin().patiently().await.expect(204);
}

pub async fn halt_of(shop: &Shop) -> Value {
    shop.api().get("/v1/halt").by_admin().patiently().await.expect(200).body
}

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_halt_stops_the_sale_and_the_line_while_money_grants_and_tills_go_on() {
    let shop = Shop::migrated().await;
    let serve = shop.start("serve").await;
    let (api, other) = (serve.api(), shop.start("api").await.api());
    let tea = json!({ "total": 9, "max_quantity": 3, "price": yuan(100) });
    let tea = shop.create_voucher_with(tea).await;
    let queue = shop.create_voucher_with(json!({ "total": 1, "line": "waitlist" })).await;
    let last = shop.create_voucher(1).await;
    let (_, code) = paid(&shop, &tea, "ann", 3).await;
    let unpaid = shop.confirmed_order(&tea, "bob").await;
    let in_demand = shop.confirmed_order(&queue, "ann").await;
    let returned = shop.confirmed_order(&last, "ann").await;
    let entries = format!("/v1/vouchers/{queue}/entries");
    api.post(&entries).by("cat").await.expect(201);
    let open =
        json!({ "halted": false, "reason": null, "since": null, "tills": false, "by": null });
    assert_eq!(halt_of(&shop).await, open);

    let desk = token("desk", "seckill:support");
    api.put("/v1/halt").bearer(&desk).json(&json!({ "reason": "x" })).await.expect(403);
    api.put("/v1/halt").by_admin().json(&json!({})).await.expect(422);
    let halted = halt(&shop, json!({ "reason": "A wrong price" })).await;
    assert_eq!(api.get("/v1/halt").bearer(&desk).await.expect(200).body, halted);
    let facts = ["halted", "reason", "tills", "by"].map(|name| &halted[name]);
    assert_eq!(json!(facts), json!([true, "A wrong price", false, "the-admin"]));

    for voucher in [&tea, &last] {
        other.buy(voucher, "dan").await.expect_problem(409, "paused");
    }
    other.post(&entries).by("dan").await.expect_problem(409, "paused");
    let listed = api.get("/v1/vouchers?state=paused").await.expect(200).body;
    assert_eq!(listed["items"].as_array().unwrap().len(), 3);
    shop.run(&["check"]).await.expect_code(1).expect_text("the shop is halted");
    cancel(&shop, &in_demand).await;
    cancel(&shop, &returned).await;
    api.pay(&unpaid, "charge").await.expect(200);
    refund(&api, &unpaid, json!({})).await.expect(200);
    let grant = json!({ "user_id": "eve", "reason": "A prize" });
    api.post(&format!("/v1/vouchers/{tea}/grants")).by_admin().json(&grant).await.expect(202);
    redeem(&api, &code, "receipt-1", Some(1)).await.expect(201);

    let with_tills = halt(&shop, json!({ "reason": "Forged codes", "tills": true })).await;
    assert_eq!(with_tills["since"], halted["since"]);
    assert_eq!(halt(&shop, json!({ "reason": "Still" })).await["tills"], true);
    redeem(&other, &code, "receipt-2", Some(1)).await.expect_problem(409, "halted");
    redeem(&other, &code, "receipt-1", Some(1)).await.expect(200);
    until("operators see it", async || serve.metrics().await.sum("seckill_halted", &[]) == 1.0)
        .await;
    assert_eq!(shop.count("entries WHERE status = 'waiting'").await, 1);
    let vouchers = shop.topic("vouchers.v1");
    shop.settle().await;
    assert!(vouchers.read().await.iter().all(|event| event.kind() != "voucher.back_in_stock"));

    resume(&shop).await;
    assert_eq!(halt_of(&shop).await, open);
    assert_eq!(ask(&shop, &tea, "dan", units(1)).await.kind(), "accepted");
    redeem(&other, &code, "receipt-2", Some(1)).await.expect(201);
    shop.served_order(&queue, "cat").await;
    assert_eq!(vouchers.wait_for(1, "voucher.back_in_stock").await[0].key, last);
    shop.audit().await;

    shop.execute("UPDATE halts SET since = since - interval '1 hour'").await;
    shop.run(&["audit", "--json"]).await.expect_code(1).expect_text("sold_while_halted");
}

#[tokio::test]
async fn a_halt_answers_only_after_a_purchase_that_saw_the_shop_open() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher(5).await;
    let gate = shop.connect().await;
    let stall = "CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             SET LOCAL lock_timeout = 0; PERFORM pg_advisory_xact_lock(TG_RELID::bigint); RETURN NULL;
         END $$;
         CREATE TRIGGER stall AFTER INSERT ON reservations EXECUTE FUNCTION stall();
         SELECT pg_advisory_lock('reservations'::regclass::oid::bigint)";
    gate.batch_execute(stall).await.unwrap();
    let waits_for = async |lock: &str| {
        let waiting =
            format!("pg_locks WHERE locktype = 'advisory' AND NOT granted AND {lock}::regclass");
        until(lock, async || shop.count(&waiting).await == 1).await;
    };

    let halting = async {
        waits_for("objid = 'reservations'").await;
        let release = async {
            waits_for("classid = 'halts'").await;
            gate.batch_execute("SELECT pg_advisory_unlock_all()").await.unwrap();
        };
        tokio::join!(halt(&shop, json!({ "reason": "A drill" })), release);
        shop.count("reservations").await
    };
    let (bought, stored) = tokio::join!(api.buy(&voucher, "ann").into_future(), halting);
    assert_eq!((bought.status, stored), (202, 1));
    api.buy(&voucher, "bob").await.expect_problem(409, "paused");
}

#[tokio::test]
async fn the_time_to_pay_does_not_run_during_a_halt() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher_with(json!({ "total": 5, "pay_within_seconds": 600 })).await;
    let order = shop.confirmed_order(&voucher, "ann").await;
    halt(&shop, json!({ "reason": "A drill" })).await;
    // An hour goes by.
    shop.execute(
        "UPDATE halts SET since = since - interval '1 h';
         UPDATE reservations SET created_at = created_at - interval '1 h';
         UPDATE orders SET updated_at = updated_at - interval '1 h', pay_by = pay_by - interval '1 h'",
    )
    .await;
    let ledger = shop.ledger();
    assert_eq!(ledger.expire_orders(None, 10, Default::default).await.unwrap().due, 0);
    let (before, since) = (shop.order(&order).await, time(&halt_of(&shop).await["since"]));

    resume(&shop).await;
    let updated = shop.topic("orders.v1").wait_for(1, "order.updated").await.remove(0).json();
    let until = shop.query("SELECT until FROM halts").await[0].get::<_, Timestamp>(0);
    let left = time(&before["pay_by"]).duration_since(since);
    assert!(left > SignedDuration::from_secs(500));
    assert_eq!(time(&updated["pay_by"]), until + left);

    // The halt is made up for only once.
    shop.execute("UPDATE orders SET pay_by = now()").await;
    assert_eq!(shop.order_becomes(&order, "expired").await["version"], 4);
    shop.audit().await;
}

#[tokio::test]
async fn the_audit_does_not_blame_a_copy_in_redis_that_slept_through_a_halt_or_its_lifting() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher(5).await;
    let key = shop.redis_key(&voucher, "sale");
    let left_with = async |paused| {
        shop.redis_catches_up(&voucher).await;
        assert_eq!(shop.redis_command::<i64>(&["HSET", &key, "paused", paused]).await, 0);
        shop.run(&["audit", "--json"]).await
    };
    halt(&shop, json!({ "reason": "Stocktaking" })).await;
    left_with("0").await.expect_code(0);
    resume(&shop).await;
    left_with("1").await.expect_code(0);
    api.edit(&voucher, json!({ "paused": true })).await.expect(200);
    left_with("0").await.expect_code(1).expect_text("redis_snapshot");
}
