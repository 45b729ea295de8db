//! A primary that has been replaced still answers reads, and lacks all that was stored since.

use futures_util::future::join_all;
use nix::sys::signal::Signal;
use serde_json::json;

use super::stage::Stage;
use crate::selling::steps::{read_code, redeem};
use crate::support::{Call, Role};

/// Promotes the standby while the primary stays up, and starts all roles on the new one.
async fn replace_primary(Stage { shop, pair, .. }: &Stage) -> Role {
    pair.cut_replication().await.unwrap();
    pair.promote().await.unwrap();
    shop.start_with("serve", &[("SECKILL_DATABASE_URL", &pair.primary().url())]).await
}

#[tokio::test]
async fn an_api_that_is_left_on_it_does_not_deny_what_the_new_primary_has() {
    let stage = Stage::new().await;
    let (shop, old) = (&stage.shop, stage.pair.primary().url());
    let behind = shop.start_with("api", &[("SECKILL_DATABASE_URL", &old)]).await.api();
    behind.get("/v1/vouchers/tea").patiently().await.expect_problem(404, "voucher_not_found");

    let api = replace_primary(&stage).await.api();
    let create = async |path: &str, body| api.post(path).by_admin().json(&body).patiently().await;
    create("/v1/vouchers", json!({ "id": "tea", "name": "Tea", "total": 2 })).await.expect(201);
    let order = api.buy("tea", "ann").patiently().await.expect(202).field("id");
    api.pay(&order, "charge").header("Prefer", "wait=30").patiently().await.expect(200);
    let code = read_code(&api, &order).by("ann").patiently().await.field("code");
    let till = create("/v1/tills", json!({ "name": "Front desk", "store": "bund" })).await;
    let key = create("/v1/tills/pair", json!({ "pairing_code": till.field("pairing_code") })).await;

    let questions = [
        ("the voucher", behind.get("/v1/vouchers/tea")),
        ("a purchase", behind.buy("tea", "bob")),
        ("the order", behind.get(&format!("/v1/orders/{order}")).by("ann")),
        ("the buyer's orders", behind.get("/v1/orders").by("ann")),
        ("a search for the payment", behind.get("/v1/journal?reference=charge").by_admin()),
        ("an export", behind.get("/v1/orders").by_admin().header("accept", "text/csv")),
        ("a payment", behind.pay(&order, "charge")),
        ("a redemption", redeem(&behind, &code, "receipt", None)),
        ("an edit", behind.edit("tea", json!({ "total": 3 }))),
        ("the till's key", behind.get("/v1/me").bearer(&key.field("key"))),
    ];
    let ask = async |(what, call): (&'static str, Call)| (what, call.await.status);
    let mut answers = join_all(questions.map(ask)).await;
    answers.retain(|(_, status)| *status != 503);
    assert_eq!(answers, [], "these heard a final answer from the old primary");
    behind.get("/v1/nothing").await.expect_problem(404, "route_not_found");
}

#[tokio::test]
async fn its_late_answer_is_not_believed_by_an_api_that_has_found_the_new_primary_meanwhile() {
    let stage = Stage::new().await;
    let (role, old) = (stage.shop.start("api").await, stage.pair.primary());
    let behind = role.api();
    let create = |id: &str| json!({ "id": id, "name": id, "total": 1 });
    // This opens the connection for vouchers, and only that one.
    let other = stage.shop.start("api").await;
    other.api().post("/v1/vouchers").by_admin().json(&create("cake")).patiently().await.expect(201);
    other.stop().await;
    behind.get("/v1/vouchers/cake").patiently().await.expect(200);

    role.signal(Signal::SIGSTOP);
    let api = replace_primary(&stage).await.api();
    api.post("/v1/vouchers").by_admin().json(&create("tea")).patiently().await.expect(201);
    let frozen = old.freeze().unwrap();
    role.signal(Signal::SIGCONT);

    let thaw = async {
        behind.get("/v1/me").by_admin().patiently().await.expect(200);
        drop(frozen);
    };
    let (answer, ()) = tokio::join!(behind.get("/v1/vouchers/tea").into_future(), thaw);
    assert_ne!(answer.status, 404);
    behind.get("/v1/vouchers/tea").patiently().await.expect(200);
    behind.get("/v1/vouchers/unknown").patiently().await.expect_problem(404, "voucher_not_found");
}
