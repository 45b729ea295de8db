//! Data that a release stored opens whole. `releases/` has a dump for each, which is never edited.

use std::collections::BTreeMap;

use crate::support::{Shop, read_repository};

#[tokio::test]
async fn the_database_of_0_1_0_migrates_drains_and_passes_the_audit() {
    let shop = Shop::unmigrated(Vec::new()).await;
    let dump = read_repository("services/cli/tests/e2e/releases/0.1.0.sql");
    shop.connect().await.batch_execute(&dump.replace("released", &shop.namespace)).await.unwrap();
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
    let waiting = shop.query("SELECT event_id::text FROM outbox").await;
    assert!(waiting.len() > 1);

    shop.start_all(["relay", "consumer", "reconciler"]).await;
    shop.settle().await;
    assert_eq!(statuses().await["reserved"], "confirmed");
    let events =
        [shop.topic("orders.v1").read().await, shop.topic("vouchers.v1").read().await].concat();
    for id in waiting.iter().map(|row| row.get::<_, &str>(0)) {
        assert!(events.iter().any(|event| event.header("ce_id") == id), "{id} was not published");
    }
    shop.buy("coffee", "cancelled").await.expect_problem(409, "already_ordered");
    shop.buy("coffee", "blocked").await.expect_problem(403, "user_blocked");
    shop.confirmed_order("coffee", "newcomer").await;
    shop.audit().await;
}
