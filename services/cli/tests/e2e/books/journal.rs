//! Support and finance find in the journal what has moved.

use serde_json::json;

use super::{journal, outline, scan, three_teas, till_in};
use crate::{
    releases::shop_of,
    selling::steps::{cancel, paid, refund, win, yuan},
    staff::{by_desk, each, stats},
    support::{Shop, buyers, token},
};

#[tokio::test]
async fn a_payment_that_was_refused_is_found_once_by_its_reference() {
    let shop = Shop::open().await;
    let ((paid, _), api) = (three_teas(&shop).await, shop.api());
    let (dropped, open) =
        (win(&shop, "tea", "bob", json!({})).await, win(&shop, "tea", "cat", json!({})).await);
    cancel(&shop, &dropped).await;
    let charge = |reference: &str, price| {
        let payment = json!({ "payment_reference": reference, "total_price": price });
        api.step(&open, "pay").by_cashier().json(&payment)
    };
    for _ in 0..2 {
        api.pay(&paid, "twice").await.expect_problem(409, "order_paid");
        api.pay(&dropped, "late").await.expect_problem(409, "order_cancelled");
        charge("short", yuan(99)).await.expect_problem(409, "payment_mismatch");
    }
    charge("euros", json!({ "amount": 100, "currency": "EUR" }))
        .await
        .expect_problem(409, "payment_mismatch");
    charge("right", yuan(100)).await.expect(200);
    refund(&api, &open, json!({})).await.expect_problem(409, "payment_mismatch");

    for (reference, quantity, amount) in [("twice", 3, 300), ("late", 1, 100), ("short", 1, 99)] {
        let found = outline(&shop, &format!("reference={reference}")).await;
        assert_eq!(found, json!([["refused_payment", quantity, amount, reference]]));
    }
    assert_eq!(stats(&shop, "tea").await["revenue"], json!({ "CNY": 400 }));
    assert_eq!(shop.order(&dropped).await["version"], 3);
    shop.audit().await;
}

#[tokio::test]
async fn each_filter_finds_its_entries_in_pages_and_as_csv_and_a_rehearsal_stays_out() {
    let shop = Shop::open().await;
    let ((_, tea), api) = (three_teas(&shop).await, shop.api());
    let (_, cake) =
        paid(&shop, &shop.create_voucher_with(json!({ "id": "cake", "total": 1 })).await, "bob", 1)
            .await;
    let drill = json!({ "id": "drill", "total": 1, "test": true });
    let (_, drill) = paid(&shop, &shop.create_voucher_with(drill).await, "bob", 1).await;
    for (store, code, reference) in
        [("bund", &tea, "=1+1"), ("007", &tea, "b"), ("bund", &cake, "b"), ("bund", &drill, "b")]
    {
        scan(&api, &till_in(store), code, reference, 1).await.expect(201);
    }

    let all = journal(&shop, "").await;
    assert_eq!(each(&all, "voucher_id"), json!(["tea", "cake", "tea", "tea", "cake"]));
    let third = all[2]["at"].as_str().unwrap();
    for (filters, places) in [
        ("type=payment", &[0, 1][..]),
        ("voucher_id=tea", &[0, 2, 3]),
        ("store=bund", &[2, 4]),
        ("store=bund&voucher_id=cake", &[4]),
        ("reference=b", &[3, 4]),
        ("reference=b&store=007&type=redemption", &[3]),
        ("reference=charge&voucher_id=cake", &[1]),
        (&format!("from={third}"), &[2, 3, 4]),
        (&format!("before={third}"), &[0, 1]),
    ] {
        assert_eq!(
            journal(&shop, filters).await,
            Vec::from_iter(places.iter().map(|at| all[*at].clone())),
            "{filters}"
        );
    }
    assert_eq!(journal(&shop, "voucher_id=drill").await.len(), 2);

    let csv =
        by_desk(api.get("/v1/journal?voucher_id=tea")).header("accept", "text/csv").await.text;
    let cells =
        |line: &str| line.split(',').skip(4).take(5).collect::<Vec<_>>().join(",").replace('"', "");
    let rows = [
        "quantity,amount,currency,reference,store",
        "3,3.00,CNY,charge,",
        "1,1.00,CNY,'=1+1,bund",
        "1,1.00,CNY,b,'007",
    ];
    assert_eq!(Vec::from_iter(csv.lines().map(cells)), rows);
    for (path, field) in [
        ("?type=sale", "type"),
        ("?cursor=7", "cursor"),
        ("/totals?by=week", "by"),
        ("/totals?by=day", "time_zone"),
        ("/totals?by=day&time_zone=CET", "time_zone"),
        ("/totals?by=day&time_zone=UTC%2B8", "time_zone"),
    ] {
        let refusal = by_desk(api.get(&format!("/v1/journal{path}"))).await;
        assert_eq!(refusal.expect_problem(400, "invalid_request").field("field"), field);
    }
}

#[tokio::test]
async fn the_sales_curve_runs_from_the_first_order_to_the_latest_in_at_most_100_points() {
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let voucher = shop.create_voucher(250).await;
    for (sold, points) in [(0, 0), (1, 1), (7, 7), (250, 100)] {
        shop.rush(&voucher, &buyers(0..sold)).await;
        let figures = stats(&shop, &voucher).await;
        let curve = figures["sales"].as_array().unwrap();
        let orders =
            Vec::from_iter(curve.iter().map(|point| point["orders"].as_u64().unwrap() as usize));
        assert!(orders.len() == points && orders.is_sorted_by(|a, b| a < b), "{orders:?}");
        assert!(orders.is_empty() || (orders[0], orders[points - 1]) == (1, sold), "{orders:?}");
        assert!(sold < 250 || curve[99]["at"] == figures["sold_out_at"]);
    }
}

#[tokio::test]
async fn what_release_0_2_stored_and_what_it_writes_until_the_switch_is_booked() {
    let shop = shop_of("0.2.0").await;
    let reader = shop.connect().await;
    reader.batch_execute("BEGIN; LOCK migrations IN ACCESS SHARE MODE").await.unwrap();
    let migrate = shop.spawn(&["migrate"], &[]);
    migrate.logged("Waiting for a lock at `switch`").await;
    migrate.kill();
    // The release refunds the order of which one unit is used.
    let refund = r#"
        BEGIN; SET LOCAL seckill.version = 2;
        UPDATE orders SET status = 'refunded', version = 5, updated_at = now(), written_off = 1 WHERE user_id = 'redeemed';
        INSERT INTO order_history (order_id, version, at, type, changes, actor)
        SELECT id, 5, now(), 'refunded', '{"status": {"from": "paid", "to": "refunded"}}', 'mei' FROM orders WHERE user_id = 'redeemed';
        UPDATE voucher_stock SET stock = stock + 1 WHERE voucher_id = 'coffee';
        UPDATE quota SET free = free + 1, written_off = written_off + 1, version = version + 1 WHERE voucher_id = 'coffee';
        COMMIT"#;
    shop.execute(refund).await;
    drop(reader);
    shop.run(&["migrate"]).await.expect_code(0);
    let api = shop.start("serve").await.api();

    let mut booked = outline(&shop, "").await.as_array().unwrap().clone();
    booked.sort_by_key(ToString::to_string);
    let expected = json!([
        ["payment", 2, 3980, "charge"],
        ["payment", 3, 5970, "charge"],
        ["redemption", 1, 1990, "receipt-1"],
        ["refund", 1, 1990, "charge"],
        ["refund", 3, 5970, "charge"]
    ]);
    assert_eq!(json!(booked), expected);
    let totals = by_desk(api.get("/v1/journal/totals")).await.expect(200).body;
    let sums = totals["items"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["type"], it["amount"]["amount"]]));
    assert_eq!(
        json!(Vec::from_iter(sums)),
        json!([["payment", 9950], ["redemption", 1990], ["refund", 7960]])
    );
    let figures = stats(&shop, "coffee").await;
    assert_eq!([&figures["revenue"]["CNY"], &figures["refunded_value"]["CNY"]], [1990, 7960]);
    for entry in journal(&shop, "type=refund").await {
        let order = shop.order(entry["order_id"].as_str().unwrap()).await;
        assert_eq!([&order["refunded"], &order["refunded_at"]], [&entry["quantity"], &entry["at"]]);
    }
    let code: String = shop
        .query("SELECT code FROM codes JOIN orders ON id = order_id WHERE redeemed > 0")
        .await[0]
        .get(0);
    let repeat = scan(&api, &token("the-till", "seckill:redeem"), &code, "receipt-1", 1);
    assert_eq!(repeat.await.expect(200).body["order"]["version"], 4);
    shop.settle().await;
    shop.audit().await;
}
