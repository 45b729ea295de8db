//! A sale that is over within one scrape still shows in the rates.

use std::process::Command;

use seckill_sandbox::Scratch;
use serde_json::{Value, json};

use crate::support::{Shop, read_repository, until};

#[tokio::test]
async fn each_process_reports_zeros_for_a_coming_sale() {
    let shop = Shop::migrated().await;
    let creator = shop.start("api").await;
    let open = shop.create_voucher(1).await;
    let coming =
        shop.create_voucher_with(json!({ "total": 1, "starts_at": "2101-01-01T00:00:00Z" })).await;
    let [api, consumer] = shop.start_all(["api", "consumer"]).await;

    for (role, name, labels) in [
        (&creator, "seckill_purchases_total", [("voucher", &*open), ("outcome", "accepted")]),
        (&api, "seckill_purchases_total", [("voucher", &*coming), ("outcome", "accepted")]),
        (&api, "seckill_purchases_total", [("voucher", &*coming), ("outcome", "sold_out")]),
        (
            &api,
            "seckill_redemptions_total",
            [("voucher", "(other)"), ("outcome", "code_not_found")],
        ),
        (
            &consumer,
            "seckill_order_changes_total",
            [("voucher", &*coming), ("status", "confirmed")],
        ),
    ] {
        until(&format!("{name} {labels:?} is 0"), async || {
            role.metrics().await.values(name, &labels) == [0.]
        })
        .await;
    }
    assert_eq!(consumer.metrics().await.sum("messaging_client_consumed_messages_total", &[]), 0.);
}

/// A voucher can be made and sold out between two scrapes, and then no zero is ever scraped.
#[test]
fn the_dashboard_counts_the_first_sample_of_a_series_and_no_other_twice() {
    let dashboard: Value =
        serde_json::from_str(&read_repository("observability/grafana/dashboards/sale.json"))
            .unwrap();
    let panels = dashboard["panels"].as_array().unwrap().iter();
    let query = panels
        .filter_map(|panel| panel["targets"][0]["expr"].as_str())
        .find(|query| query.contains("rate(seckill_purchases_total"))
        .unwrap()
        .replace("$voucher", "tea")
        .replace("$__rate_interval", "1m");
    let rate_at = |time: &str, value: u32| {
        let samples = json!([{ "labels": r#"{outcome="accepted"}"#, "value": value }]);
        json!({ "expr": query, "eval_time": time, "exp_samples": samples })
    };
    // It appears after 2 minutes, and the scrape at 5 minutes fails.
    let values = "_x8 600x11 stale 600x20";
    let series = r#"seckill_purchases_total{voucher="tea", outcome="accepted"}"#;
    let test = json!({ "tests": [{
        "interval": "15s",
        "input_series": [{ "series": series, "values": values }],
        "promql_expr_test": [rate_at("2m30s", 10), rate_at("4m", 0), rate_at("6m", 0)],
    }]});

    let scratch = Scratch::new().unwrap();
    let file = scratch.path().join("test.json");
    std::fs::write(&file, test.to_string()).unwrap();
    let tested = Command::new("promtool").args(["test", "rules"]).arg(file).output().unwrap();
    assert!(tested.status.success(), "{}", String::from_utf8_lossy(&tested.stderr));
}
