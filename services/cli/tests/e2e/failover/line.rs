//! Neither a place in a line nor a draw is told before the standby has it.

use std::time::Duration;

use serde_json::json;

use super::stage::Stage;
use crate::line::steps::{enter, give_seed, leave, read};
use crate::support::Interruption::Terminate;

#[tokio::test(flavor = "multi_thread")]
async fn a_ticket_that_the_standby_lacks_is_told_to_nobody() {
    let stage = Stage::open().await;
    let (shop, api) = (&stage.shop, stage.shop.api());
    let voucher = shop.create_draw(json!({ "total": 1 })).await;
    let first = stage.interrupt(enter(&api, &voucher, "ann"), "entries", Terminate).await;
    first.expect_problem(503, "outcome_unknown");
    assert_eq!(shop.count("entries").await, 1, "the primary shows it");

    let questions = [
        enter(&api, &voucher, "ann"),
        read(&api, &voucher, "ann"),
        leave(&api, &voucher, "ann"),
        api.get(&format!("/v1/vouchers/{voucher}/entries")).by_admin(),
        api.get(&format!("/v1/vouchers/{voucher}/draw")),
    ];
    let ask = async {
        for question in questions {
            question.await.expect(503);
        }
        tokio::time::sleep(Duration::from_secs(2)).await;
    };
    stage.while_interrupting(Terminate, ask).await;
    assert_eq!(shop.topic("entries.v1").read().await, []);

    stage.fail_over().await;
    assert_eq!(enter(&api, &voucher, "bob").patiently().await.body["ticket"], 1);
    read(&api, &voucher, "ann").patiently().await.expect_problem(404, "entry_not_found");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_seed_that_the_standby_lacks_does_not_give_the_secret_away() {
    let stage = Stage::open().await;
    let (shop, api) = (&stage.shop, stage.shop.api());
    let voucher = shop.create_draw(json!({ "total": 1, "seed_source": "a beacon" })).await;
    shop.queue(&voucher, &["ann", "bob"]).await;
    shop.start_draw(&voucher).await;
    stage.interrupt(give_seed(&api, &voucher, "lost"), "draws", Terminate).await.expect(503);

    let ask = async {
        for _ in 0..3 {
            give_seed(&api, &voucher, "lost").await.expect(503);
            api.get(&format!("/v1/vouchers/{voucher}/history")).by_admin().await.expect(503);
            assert!(
                api.get(&format!("/v1/vouchers/{voucher}/draw")).await.body["secret"].is_null()
            );
        }
    };
    stage.while_interrupting(Terminate, ask).await;

    stage.fail_over().await;
    assert_eq!(
        give_seed(&api, &voucher, "kept").patiently().await.expect(200).body["seed"],
        "kept"
    );
    shop.settle().await;
    shop.audit().await;
}
