//! What staff do with a line: load it, watch it, export it, and erase someone from it.

use serde_json::json;

use super::steps::{enter, read, users_of};
use crate::support::Shop;

#[tokio::test]
async fn a_draw_is_loaded_from_a_spreadsheet_watched_and_exported() {
    let shop = Shop::open().await;
    let (api, url) = (shop.api(), shop.api().url());
    let import = async |rows: &str| {
        let sheet = format!("id,name,total,starts_at,Line,Seed Source\n{rows}\n");
        std::fs::write(shop.dir().join("sale.csv"), sheet).unwrap();
        shop.run(&["import", "sale.csv", "--url", &url]).await
    };
    let good = "gala,A seat,2,2101-01-01T00:00:00Z,Draw,Round 7\ntea,Tea,0,,WAITLIST,";
    import("gala,A seat,2,2001-01-01T00:00:00Z,draw,")
        .await
        .expect_code(1)
        .expect_text("in the future");
    import("gala,A seat,2,,lottery,").await.expect_code(1).expect_text("waitlist");
    import(good).await.expect_code(0);
    assert_eq!(shop.draw_record("gala").await["seed_source"], "Round 7");
    assert_eq!(shop.voucher("tea").await["line"], "waitlist");

    shop.queue("gala", &["=SUM(A1)", "bob"]).await;
    import(good).await.expect_code(0);
    let moved = "tea,Green tea,0,,waitlist,\ngala,A seat,2,2102-01-01T00:00:00Z,draw,Round 7";
    import(moved).await.expect_code(1).expect_text("has tickets");
    assert_eq!(shop.voucher("tea").await["name"], "Tea", "a bad row changes nothing");
    shop.queue("tea", &["bob"]).await;
    import("tea,Tea,0,,off,").await.expect_code(0);
    let redrawn = "gala,A box,2,,,\ntea,Tea,0,2101-01-01T00:00:00Z,draw,";
    import(redrawn).await.expect_code(1).expect_text("buyers have queued for tea");

    assert_eq!(api.get("/v1/vouchers/gala/stats").by_admin().await.expect(200).body["waiting"], 2);
    let status =
        shop.run(&["status", "--voucher", "gala", "--json", "--url", &url]).await.expect_code(0);
    assert_eq!(status.json()["vouchers"][0]["waiting"], 2);
    let csv = api
        .get("/v1/vouchers/gala/entries")
        .by_admin()
        .header("accept", "text/csv")
        .await
        .expect(200)
        .text;
    let rows: Vec<_> = csv.lines().collect();
    assert!(rows[0].ends_with(
        "voucher_id,user_id,quantity,status,ticket,rank,ahead,order_id,created_at,version"
    ));
    assert!(rows[1].starts_with(r#""gala","'=SUM(A1)","1","waiting","1","","","","#), "{csv}");
    assert_eq!(rows.len(), 3);
}

#[tokio::test]
async fn an_erasure_takes_the_user_out_of_every_line_and_keeps_the_tickets_numbered() {
    const USER: &str = "ann@example.test";
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let draw = shop.create_draw(json!({ "total": 5 })).await;
    let waitlist = shop.create_waitlist(json!({ "total": 0 })).await;
    let served = shop.create_waitlist(json!({ "total": 1 })).await;
    for voucher in [&draw, &waitlist] {
        shop.queue(voucher, &[USER, "bob"]).await;
    }
    enter(&api, &served, USER).await.expect(201);

    api.post(&format!("/v1/users/{USER}/erase")).by_admin().await.expect(200);
    for table in ["entries", "outbox", "reservations", "orders", "order_history"] {
        assert_eq!(
            shop.count(&format!("{table} t WHERE t::text LIKE '%{USER}%'")).await,
            0,
            "{table}"
        );
    }
    read(&api, &draw, USER).await.expect_problem(404, "entry_not_found");
    let line = shop.line(&draw, 10).await;
    assert_eq!((&line[0]["status"], &line[0]["ticket"]), (&json!("left"), &json!(1)));

    shop.start_all(["relay", "consumer", "reconciler"]).await;
    shop.start_draw(&draw).await;
    api.edit(&waitlist, json!({ "total": 5 })).await.expect(200);
    for voucher in [&draw, &waitlist] {
        shop.served_order(voucher, "bob").await;
        assert_eq!(shop.served_buyers(voucher).await, ["bob"]);
    }
    shop.settle().await;
    let key = format!("{draw}:{}", users_of(&line)[0]);
    let events = shop.topic("entries.v1").read().await;
    let told: Vec<_> =
        events.iter().filter(|event| event.key == key).map(|event| event.kind()).collect();
    assert_eq!(told, ["entry.joined", "entry.left"]);
    shop.audit().await;
}
