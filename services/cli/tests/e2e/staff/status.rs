//! A shop watches its sale from a terminal.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::shop_with_api;
use crate::support::{Finished, Role, Shop, eventually, token, until};

async fn status(shop: &Shop, flags: &[&str]) -> Finished {
    shop.run(&[&["status", "--url", &shop.api().url()], flags].concat()).await
}

/// The words in a voucher's line of the table.
fn line_of<'a>(table: &'a str, id: &str) -> Vec<&'a str> {
    let line = table.lines().find(|line| line.starts_with(id));
    line.unwrap_or_else(|| panic!("no {id} in:\n{table}")).split_whitespace().collect()
}

/// Waits for a report of `--watch --json` whose first voucher passes `check`.
async fn reported(watch: &Role, what: &str, check: impl Fn(&Value) -> bool) -> Value {
    eventually(what, async || {
        assert!(watch.is_running(), "the watch has ended");
        let output = watch.stdout();
        let reports = output.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
        reports.map(|report| report["vouchers"][0].clone()).find(&check)
    })
    .await
}

#[tokio::test]
async fn staff_see_a_backlog_drain_and_a_payment_arrive() {
    let shop = shop_with_api().await;
    status(&shop, &[]).await.expect_code(0).expect_text("no sale is live");

    let price = json!({ "amount": 500, "currency": "CNY" });
    let tea = json!({ "id": "tea", "name": "Tea", "total": 10, "max_quantity": 3, "price": price });
    shop.create_voucher_with(tea).await;
    let order =
        shop.buy("tea", "ann").json(&json!({ "quantity": 3 })).await.expect(202).field("id");
    shop.buy("tea", "bob").await.expect(202);
    let stuck = status(&shop, &[]).await.expect_code(0).expect_text("a backlog of 2 orders");
    assert_eq!(
        line_of(&stuck.stdout, "tea"),
        ["tea", "open", "4", "10", "0", "0", "0.0", "2", "Tea"]
    );

    shop.start_all(["relay", "consumer"]).await;
    until("both are confirmed", async || shop.count("orders").await == 2).await;
    shop.api().pay(&order, "charge-1").await.expect(200);
    let report = status(&shop, &["--json"]).await.expect_code(0).json();
    let tea = &report["vouchers"][0];
    assert_eq!(
        json!([tea["sold"], tea["paid"], tea["available"], tea["revenue"], report["backlog"]]),
        json!([4, 3, 6, { "CNY": 1500 }, 0])
    );
}

#[tokio::test]
async fn running_sales_come_first_and_an_ended_one_is_shown_only_by_name() {
    let shop = shop_with_api().await;
    for voucher in [
        json!({ "id": "hidden", "total": 1, "listed": false }),
        json!({ "id": "gone", "total": 0 }),
        json!({ "id": "new", "total": 1 }),
        json!({ "id": "held", "total": 1, "paused": true }),
        json!({ "id": "soon", "total": 1, "starts_at": "2040-01-01T00:00:00Z" }),
        json!({ "id": "over", "total": 1, "ends_at": "2020-01-01T00:00:00Z" }),
    ] {
        shop.create_voucher_with(voucher).await;
    }
    let shown = async |flags: &[&str]| {
        let report = status(&shop, &[&["--json"], flags].concat()).await.expect_code(0).json();
        let ids = report["vouchers"].as_array().unwrap().iter().map(|sale| sale["id"].clone());
        json!([ids.collect::<Vec<_>>(), report["more"]])
    };
    assert_eq!(shown(&[]).await, json!([["new", "gone", "hidden", "held", "soon"], false]));
    assert_eq!(shown(&["--limit", "3"]).await, json!([["new", "gone", "hidden"], true]));
    assert_eq!(shown(&["--voucher", "over"]).await, json!([["over"], false]));
    status(&shop, &["--voucher", "ovre"]).await.expect_code(2).expect_text("no voucher ovre");
}

#[tokio::test]
async fn a_watch_shows_the_rate_and_outlasts_an_outage() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await;
    let (url, address) = (api.api().url(), api.api().address.to_string());
    let voucher = shop.create_voucher(10).await;
    let watch = shop.spawn(&["status", "--watch", "--json", "--url", &url], &[]);
    reported(&watch, "the watch begins", |sale| sale["sold"] == 0).await;

    shop.buy(&voucher, "ann").await.expect(202);
    let sale = reported(&watch, "the first sale shows", |sale| sale["sold"] == 1).await;
    assert!(sale["rate"].as_f64().unwrap() > 0.0, "{sale}");

    api.kill();
    watch.logged("still trying").await;
    shop.start_with("api", &[("SECKILL_LISTEN", &address)]).await;
    shop.buy(&voucher, "bob").patiently().await.expect(202);
    reported(&watch, "the second sale shows", |sale| sale["sold"] == 2).await;

    watch.signal(Signal::SIGINT);
    watch.finished().await.expect_code(0);
}

#[tokio::test]
async fn a_name_stays_text_and_a_piped_watch_ends_with_its_reader() {
    let shop = shop_with_api().await;
    let voucher = shop.create_voucher(1).await;
    // The api refuses control characters, so these could only come from another writer.
    let name = "a\x1b[2J\u{9b}\u{202e}z";
    shop.execute(&format!("UPDATE vouchers SET name = '{name}'")).await;
    until("the name shows", async || shop.voucher(&voucher).await["name"] == name).await;

    let url = shop.api().url();
    let piped = shop.shell(&format!("seckill status --watch --url {url} | head -8")).await;
    let piped = piped.expect_code(141).expect_text(r"a\u{1b}[2J\u{9b}\u{202e}z");
    assert_eq!(piped.stdout.matches("VOUCHER").count(), 2, "{}", piped.stdout);
    let json = status(&shop, &["--json"]).await.expect_code(0);
    assert_eq!(json.json()["vouchers"][0]["name"], name);
    for output in [piped.stdout, json.stdout] {
        assert!(output.chars().all(|c| matches!(c, ' '..='~' | '\n')), "{output:?}");
    }
}

#[tokio::test]
async fn the_support_desk_may_watch_and_a_buyer_may_not() {
    let shop = shop_with_api().await;
    let voucher = shop.create_voucher(1).await;
    let signed =
        shop.run(&["token", "--user", "desk", "--scope", "seckill:support club:gold"]).await;
    assert_eq!(signed.stderr, "");
    status(&shop, &["--token", signed.stdout.trim()]).await.expect_code(0).expect_text(&voucher);

    let buyer = token("ann", "");
    let refused = status(&shop, &["--watch", "--token", &buyer]).await.expect_code(2);
    assert!(!refused.expect_text("seckill:support").stderr.contains(&buyer));
}
