//! A real Prometheus scrapes a real sale, and answers every query of the dashboards and the alerts.

use std::net::TcpListener;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{
    ALLOW_LOOPBACK, Api, Event, Receiver, Role, Shop, buyers, eventually, queue_events,
    read_repository, repository, token, until,
};

const ROLES: [&str; 5] = ["api", "relay", "consumer", "reconciler", "notifier"];
const SOLD: &str =
    r#"sum(max by (voucher) (seckill_voucher_units{voucher=~"$voucher", state="sold"}))"#;

struct Prometheus(Api);

impl Prometheus {
    /// Runs on the shipped configuration, with its targets pointed at `roles`.
    fn scraping(shop: &Shop, roles: &[Role; 5]) -> Self {
        let mut config =
            read_repository("observability/prometheus/prometheus.yml").replace("5s", "500ms");
        for (name, role) in ROLES.iter().zip(roles) {
            config =
                config.replace(&format!("{name}:9464"), &role.address("ops").unwrap().to_string());
        }
        std::fs::write(shop.dir().join("prometheus.yml"), config).unwrap();
        let alerts = repository().join("observability/prometheus/alerts.yml");
        std::fs::copy(alerts, shop.dir().join("alerts.yml")).unwrap();
        let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let mut command = Command::new("prometheus");
        command.args(["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb"]);
        command.arg(format!("--web.listen-address={address}")).current_dir(shop.dir());
        shop.adopt("prometheus", command);
        Self(Api::new(reqwest::Client::builder().no_proxy().build().unwrap(), address))
    }

    /// The values of a panel's query, for the voucher `tea`.
    async fn values(&self, query: &str) -> Vec<f64> {
        let query = query.replace("$voucher", "tea").replace("$__rate_interval", "5m");
        let request = self.0.get("/api/v1/query").0.query(&[("query", query)]);
        let Ok(response) = request.send().await else { return Vec::new() };
        let body: Value = response.json().await.unwrap_or_default();
        let series = body["data"]["result"].as_array().into_iter().flatten();
        series.map(|series| series["value"][1].as_str().unwrap().parse().unwrap()).collect()
    }

    /// Waits until the query has been above zero at some time.
    async fn sees(&self, query: &str) {
        let peak = format!("max_over_time(({query})[5m:500ms]) > 0");
        until(&format!("{query} rises"), async || !self.values(&peak).await.is_empty()).await;
    }
}

fn panel_queries() -> Vec<String> {
    let mut queries = Vec::new();
    for name in ["sale", "pipeline"] {
        let text = read_repository(&format!("observability/grafana/dashboards/{name}.json"));
        for panel in serde_json::from_str::<Value>(&text).unwrap()["panels"].as_array().unwrap() {
            if panel["type"] == "row" {
                continue;
            }
            assert!(
                panel["description"].is_string()
                    && panel["fieldConfig"]["defaults"]["unit"].is_string()
            );
            assert_eq!(panel["datasource"]["uid"], "prometheus");
            let targets = panel["targets"].as_array().unwrap().iter();
            queries.extend(targets.map(|target| target["expr"].as_str().unwrap().to_owned()));
        }
    }
    queries
}

#[tokio::test(flavor = "multi_thread")]
async fn a_troubled_sale_moves_every_query_of_every_panel() {
    let shop = Shop::on(vec![(ALLOW_LOOPBACK.0, ALLOW_LOOPBACK.1.into())]).await;
    let roles = shop.start_all(ROLES).await;
    let [api, relay, consumer, ..] = &roles;
    let prometheus = Prometheus::scraping(&shop, &roles);
    shop.create_voucher_with(json!({ "id": "tea", "total": 100 })).await;
    let orders: Vec<_> = shop.rush("tea", &buyers(0..20)).await.winners().into_values().collect();
    shop.settle().await;
    // A rate needs a first sample to rise from.
    until("all five are scraped", async || prometheus.values("sum(up)").await == [5.0]).await;
    prometheus.sees("seckill_confirm_delay_seconds_count").await;
    prometheus.sees("messaging_client_sent_messages_total").await;

    // An endpoint that is down.
    let receiver = Receiver::start().await;
    receiver.answers(|_| 503);
    shop.add_webhook(&receiver.url, &[]).await;

    // A pipeline that stands still: first the relay, then the consumer.
    let (stop, go) = (nix::sys::signal::Signal::SIGSTOP, nix::sys::signal::Signal::SIGCONT);
    consumer.signal(stop);
    relay.signal(stop);
    shop.rush("tea", &buyers(20..39)).await;
    let lost = shop.buy("tea", "buyer-39").await.expect(202).field("id");
    shop.execute(&format!("DELETE FROM outbox WHERE keys[1] = '{lost}'")).await;
    prometheus.sees("seckill_outbox_backlog > 10").await;
    relay.signal(go);
    prometheus.sees("seckill_consumer_lag > 10").await;
    consumer.signal(go);
    shop.settle().await;

    // A writer that waits for its lock, behind a Redis that fails.
    shop.redis_command::<()>(&["SET", &shop.redis_key("tea", "sale"), "damaged"]).await;
    let blocker = shop.connect().await;
    blocker.batch_execute("BEGIN; SELECT FROM quota FOR UPDATE").await.unwrap();
    let crowd = buyers(40..150);
    tokio::join!(shop.rush("tea", &crowd), async {
        prometheus.sees("seckill_queue_depth").await;
        prometheus.sees("1 - seckill_task_up").await;
        blocker.batch_execute("ROLLBACK").await.unwrap();
    });
    shop.flush_redis().await;

    for order in &orders[..3] {
        api.api().pay(order, "charge").await.expect(200);
    }
    let code = api.api().get(&format!("/v1/orders/{}/code", orders[0])).by_admin().await;
    let redeem = |code: &str| {
        let call = api.api().post("/v1/redemptions").bearer(&token("till", "seckill:redeem"));
        call.json(&json!({ "code": code, "reference": "receipt" }))
    };
    redeem(&code.expect(200).field("code")).await.expect(201);
    redeem("a guess").await.expect(404);
    prometheus.sees(r#"seckill_redemptions_total{outcome="code_not_found"}"#).await;
    redeem("another guess").await.expect(404);
    // Its unit has been redeemed, so it is written off.
    api.api().step(&orders[0], "refund").by_admin().await.expect(200);
    api.api().step(&orders[3], "cancel").by_admin().await.expect(200);
    shop.execute(&format!("UPDATE orders SET pay_by = now() WHERE id = '{}'", orders[4])).await;
    shop.order_becomes(&orders[4], "expired").await;
    let grant = json!({ "user_id": "ann", "reason": "Goodwill" });
    api.api().post("/v1/vouchers/tea/grants").by_admin().json(&grant).patiently().await.expect(202);
    shop.settle().await;
    let sold = shop.count("orders WHERE status IN ('confirmed', 'paid')").await;
    assert_eq!(sold, 98);
    until("the panel has Postgres's count", async || {
        prometheus.values(SOLD).await == [sold as f64]
    })
    .await;

    api.api().edit("tea", json!({ "line": "waitlist", "paused": true })).await.expect(200);
    shop.queue("tea", &["zoe"]).await;
    shop.start_draw(&shop.create_draw(json!({ "total": 1, "seed_source": "a beacon" })).await)
        .await;

    let broken = r#"ALERTS{alertname="SeckillBrokenPromise", alertstate="firing"}"#;
    assert_eq!(prometheus.values(&format!("max_over_time({broken}[5m])")).await, [0.0; 0]);
    shop.execute("UPDATE voucher_stock SET stock = stock + 1").await;
    shop.execute(&queue_events("voucher.updated", "SELECT 'tea'", "repeat('x', 2000000)", &[]))
        .await;
    shop.execute("UPDATE quota SET version = version + 1").await;
    shop.redis_catches_up("tea").await;
    shop.redis_command::<()>(&["HSET", &shop.redis_key("tea", "sale"), "version", "999999"]).await;
    shop.topic("orders.v1").produce(&[Event::default()]).await;
    prometheus.sees(broken).await;
    prometheus.sees(r#"seckill_line_delay_seconds{step="draw"}"#).await;
    api.api().put("/v1/halt").by_admin().json(&json!({ "reason": "A drill" })).await.expect(200);

    let queries = panel_queries();
    assert!(queries.iter().any(|query| query == SOLD));
    for query in queries {
        assert!(!query.contains("vector(") && !query.contains("absent("), "{query} has a fallback");
        prometheus.sees(&query).await;
    }

    let (manual, alerts) = (
        read_repository("docs/monitoring.md"),
        read_repository("observability/prometheus/alerts.yml"),
    );
    let names =
        async || Some(prometheus.0.get("/api/v1/label/__name__/values").await.body["data"].take());
    let names: Vec<String> =
        serde_json::from_value(eventually("it lists its metrics", names).await).unwrap();
    let is_ours = |name: &&str| {
        ["seckill_", "http_server_", "messaging_"].iter().any(|start| name.starts_with(start))
    };
    for name in alerts.split(|c: char| !c.is_alphanumeric() && c != '_').filter(is_ours) {
        assert!(
            names.iter().any(|known| known == name),
            "an alert uses {name}, which no role reports"
        );
    }
    for name in names.iter().map(String::as_str).filter(is_ours) {
        let family =
            ["_bucket", "_count", "_sum"].iter().fold(name, |name, end| name.trim_end_matches(end));
        assert!(manual.contains(&format!("`{family}`")), "docs/monitoring.md lacks {family}");
    }
}

#[test]
fn each_alert_fires_and_clears_and_has_a_section_in_the_manual() {
    let folder = repository().join("observability/prometheus");
    let tested = Command::new("promtool")
        .args(["test", "rules", "alerts.test.yml"])
        .current_dir(folder)
        .output();
    let tested = tested.expect("promtool is needed; scripts/test installs it");
    assert!(tested.status.success(), "{}", String::from_utf8_lossy(&tested.stderr));

    let [rules, tests] = ["alerts.yml", "alerts.test.yml"]
        .map(|name| read_repository(&format!("observability/prometheus/{name}")));
    let alerts: Vec<_> =
        rules.lines().filter_map(|line| line.trim().strip_prefix("- alert: ")).collect();
    assert!(!alerts.is_empty());
    for alert in alerts {
        assert_eq!(
            tests.matches(&format!("alertname: {alert}")).count(),
            3,
            "{alert}: before, during and after"
        );
        assert!(
            read_repository("docs/operations.md").contains(&format!("### {alert}\n")),
            "{alert}"
        );
    }
}
