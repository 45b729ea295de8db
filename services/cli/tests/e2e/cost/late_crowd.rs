//! An api answers the crowd that comes after the sale by itself, and still knows every winner.

use std::cell::Cell;

use serde_json::json;

use crate::support::{Shop, buyers, eventually, until};

const WAVE: usize = 5;

#[tokio::test(flavor = "multi_thread")]
async fn a_late_crowd_is_kept_from_redis_while_winners_and_returned_units_are_still_found() {
    let shop = Shop::migrated().await;
    let serve = shop
        .start_with(
            "serve",
            &[("SECKILL_RATE_LIMIT_PER_SECOND", "0"), ("SECKILL_LATE_CROWD_PER_SECOND", "1")],
        )
        .await;
    // The winners buy from another api, so the one that meets the crowd has to learn of them.
    let other = shop.start("api").await.api();
    let terms = json!({ "total": 3, "line": "waitlist" });
    let voucher = shop.create_voucher_with(terms).await;
    let mut winners = Vec::new();
    for user in ["ann", "bob", "cat"] {
        winners.push((user, other.buy(&voucher, user).await.expect(202).field("id")));
    }

    let (api, waves) = (serve.api(), Cell::new(0));
    let crowd = async {
        loop {
            let clicks =
                buyers(0..WAVE).into_iter().map(|user| api.buy(&voucher, &user).patiently());
            for answer in futures_util::future::join_all(clicks).await {
                assert_eq!(answer.expect_problem(409, "sold_out").field("line"), "waitlist");
            }
            waves.set(waves.get() + 1);
        }
    };
    let answered_by_the_api = async || {
        let answered = (waves.get() * WAVE) as f64;
        answered - serve.metrics().await.sum("seckill_batch_size_sum", &[("stage", "filter")])
    };
    let kept_from_redis = async || {
        let goal = answered_by_the_api().await.max(0.0) + 100.0;
        until("100 more are answered without Redis", async || answered_by_the_api().await > goal)
            .await
    };
    let story = async {
        until("the crowd has come", async || waves.get() > 0).await;
        kept_from_redis().await;
        for (user, order) in &winners {
            let answer = api.buy(&voucher, user).patiently().await;
            assert_eq!(&answer.expect_problem(409, "already_ordered").field("order_id"), order);
        }
        api.buy(&voucher, "dan").json(&json!({ "quantity": 2 })).await.expect(422);

        other.post(&format!("/v1/vouchers/{voucher}/entries")).by("eve").await.expect(201);
        other.edit(&voucher, json!({ "total": 4 })).await.expect(200);
        let served = eventually("the new winner is told her order", async || {
            let answer = api.buy(&voucher, "eve").patiently().await;
            (answer.kind() == "already_ordered").then(|| answer.field("order_id"))
        });
        let served = served.await;
        kept_from_redis().await;
        assert_eq!(api.buy(&voucher, "eve").patiently().await.field("order_id"), served);
    };
    tokio::select! {
        () = crowd => {}
        () = story => {}
    }

    other.edit(&voucher, json!({ "total": 5 })).await.expect(200);
    until("the new unit is sold", async || api.buy(&voucher, "dan").await.status == 202).await;
    shop.settle().await;
    shop.audit().await;
}
