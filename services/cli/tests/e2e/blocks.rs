//! A block stops a buyer, and takes the powers of staff, tills and back ends.

use std::time::Duration;

use serde_json::json;

use crate::support::{Shop, token, until};

/// The manual promises that every api has heard of a block by then.
const PROMISED: Duration = Duration::from_secs(2);

#[tokio::test]
async fn a_block_stops_a_buyer_until_it_ends_or_is_lifted() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(2).await);
    let block =
        |user: &str, terms| api.put(&format!("/v1/blocked-users/{user}")).by_admin().json(&terms);
    block("a%2Fb", json!({ "reason": "a bot" })).await.expect(200);
    block("eve", json!({ "until": "2101-01-01T00:00:00Z" })).await.expect(200);
    for user in ["a/b", "eve"] {
        shop.buy(&voucher, user).await.expect_problem(403, "user_blocked");
    }
    let listed =
        async || api.get("/v1/blocked-users").by_admin().await.expect(200).body["items"].take();
    assert_eq!(listed().await[0]["reason"], "a bot");

    block("eve", json!({ "until": "2001-01-01T00:00:00Z" })).await.expect(200);
    api.delete("/v1/blocked-users/a%2Fb").by_admin().await.expect(204);
    assert_eq!(listed().await, json!([]));
    for user in ["a/b", "eve"] {
        shop.buy(&voucher, user).await.expect(202);
    }
}

#[tokio::test]
async fn a_block_takes_every_power_on_every_api_until_it_is_lifted() {
    let shop = Shop::migrated().await;
    let [here, there] = shop.start_all(["api", "api"]).await.map(|role| role.api());
    let voucher = shop.create_voucher_with(json!({ "total": 5, "listed": false })).await;
    let order = shop.buy(&voucher, "ann").await.expect(202).field("id");
    here.pay(&order, "charge").header("prefer", "wait=5").await.expect(200);
    let code_path = format!("/v1/orders/{order}/code");
    let code = here.get(&code_path).by("ann").await.expect(200).field("code");
    let trial = json!({ "code": code, "reference": "17", "dry_run": true });
    let calls = || {
        [
            ("redeem", there.post("/v1/redemptions").json(&trial)),
            ("support", there.get(&code_path)),
            ("pay", there.get(&format!("/v1/orders/{order}"))),
            ("admin", there.get("/v1/blocked-users")),
            ("delegate", there.get(&code_path).header("seckill-user", "ann")),
        ]
        .map(|(power, call)| call.bearer(&token("eve", &format!("seckill:{power}"))))
    };
    let eve = token("eve", "seckill:admin");
    let unlisted = async || there.get("/v1/vouchers").bearer(&eve).await.text.contains(&voucher);
    for call in calls() {
        call.await.expect(200);
    }
    assert!(unlisted().await);

    here.put("/v1/blocked-users/eve").by_admin().await.expect(200);
    // The list of blocks is guarded at once.
    for call in [there.delete("/v1/blocked-users/eve"), there.put("/v1/blocked-users/the-admin")] {
        call.bearer(&eve).await.expect_problem(403, "user_blocked");
    }
    tokio::time::sleep(PROMISED).await;
    for call in calls() {
        call.await.expect_problem(403, "user_blocked");
    }
    assert!(!unlisted().await);

    here.delete("/v1/blocked-users/eve").by_admin().await.expect(204);
    for call in calls() {
        call.await.expect(200);
    }
}

#[tokio::test]
async fn nobody_blocks_themselves() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    for terms in [json!({}), json!({ "stops": "buying" }), json!({ "stops": "powers" })] {
        let call = api.put("/v1/blocked-users/the-admin").by_admin().json(&terms);
        call.await.expect_problem(403, "forbidden");
    }
    assert_eq!(api.get("/v1/blocked-users").by_admin().await.expect(200).body["items"], json!([]));
}

#[tokio::test]
async fn a_block_can_stop_only_buying_or_only_powers_and_is_never_narrowed_in_passing() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher = shop.create_voucher(5).await;
    let block =
        |user: &str, terms| api.put(&format!("/v1/blocked-users/{user}")).by_admin().json(&terms);
    let heard = async |user: &str| {
        let at_the_desk = api.get("/v1/orders").bearer(&token(user, "seckill:support")).await;
        [shop.buy(&voucher, user).await.status, at_the_desk.status]
    };

    assert_eq!(
        block("17", json!({ "stops": "buying" })).await.expect(200).field("stops"),
        "buying"
    );
    block("18", json!({ "stops": "powers" })).await.expect(200);
    assert_eq!([heard("17").await, heard("18").await], [[403, 200], [202, 403]]);

    block("18", json!({ "stops": "buying" })).await.expect_problem(409, "user_blocked");
    block("17", json!({})).await.expect(200);
    block("17", json!({ "stops": "powers" })).await.expect_problem(409, "user_blocked");
    assert_eq!(heard("17").await, [403, 403]);
}

#[tokio::test]
async fn a_block_that_has_ended_is_deleted_and_the_others_stay() {
    let shop = Shop::migrated().await;
    shop.execute(
        "INSERT INTO blocks (user_id, until) VALUES ('ended', now()), ('timed', now() + interval '1 day'), ('lasting', NULL)",
    )
    .await;
    shop.start("reconciler").await;
    until("it is deleted", async || shop.count("blocks WHERE user_id = 'ended'").await == 0).await;
    assert_eq!(shop.count("blocks").await, 2);
}
