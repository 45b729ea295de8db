//! Members go first.

use serde_json::json;

use crate::support::{Shop, eventually, token};

#[tokio::test]
async fn only_a_token_with_the_scope_may_buy_whether_redis_or_postgres_decides() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let cases = [
        ("", false, 403),
        ("club:golden club", false, 403),
        ("seckill:admin", false, 403),
        ("profile club:gold", false, 202),
        ("seckill:delegate", true, 403),
        ("seckill:delegate club:gold", true, 202),
    ];
    for without_redis in [false, true] {
        let terms = json!({ "total": 9, "members": { "scope": "club:gold" } });
        let path = format!("/v1/vouchers/{}/orders", shop.create_voucher_with(terms).await);
        for (scopes, is_delegate, status) in cases {
            if without_redis {
                shop.flush_redis().await;
            }
            let call = api.post(&path).bearer(&token(&format!("has {scopes}"), scopes));
            let call = if is_delegate { call.header("seckill-user", "ann") } else { call };
            let answer = call.patiently().await;
            let kind = if status == 403 { "members_only" } else { "accepted" };
            assert_eq!((answer.status, answer.kind()), (status, kind), "{scopes:?}");
        }
        // A winner is told their order, also with a token that has lost the scope.
        api.post(&path).by("ann").patiently().await.expect_problem(409, "already_ordered");
    }
}

#[tokio::test]
async fn anyone_may_buy_once_the_members_time_is_over() {
    let shop = Shop::open().await;
    let until = |time: jiff::Timestamp| json!({ "scope": "club:gold", "until": time });
    let from_now = |seconds| jiff::Timestamp::now() + jiff::SignedDuration::from_secs(seconds);
    let terms = json!({ "total": 2, "members": until(from_now(3_600)) });
    let voucher = shop.create_voucher_with(terms).await;
    shop.buy(&voucher, "ann").await.expect_problem(403, "members_only");

    let edited = shop.api().edit(&voucher, json!({ "members": until(from_now(2)) })).await;
    let order = eventually("the sale opens to everyone", async || {
        Some(shop.buy(&voucher, "ann").patiently().await).filter(|it| it.kind() != "members_only")
    })
    .await;

    let time =
        |text: &serde_json::Value| text.as_str().unwrap().parse::<jiff::Timestamp>().unwrap();
    assert!(time(&order.expect(202).body["created_at"]) >= time(&edited.body["members"]["until"]));
}
