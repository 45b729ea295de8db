//! A store's till: pairing it, what it may redeem, and shutting it out.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use seckill_domain::redemption::Code;
use serde_json::json;

use super::{journal, scan, three_teas, till_in};
use crate::{
    selling::steps::{expect_clean_audit, expect_invalid, redeem, undo},
    support::{Answer, Api, Call, Shop, token},
};

async fn new_till(api: &Api, store: &str) -> Answer {
    let till = json!({ "name": "Front desk", "store": store });
    api.post("/v1/tills").by_admin().json(&till).await.expect(201)
}

fn pair(api: &Api, code: &str) -> Call {
    api.post("/v1/tills/pair").json(&json!({ "pairing_code": code }))
}

#[tokio::test]
async fn a_code_works_only_in_its_stores_and_from_its_day_and_the_till_hears_which_refused() {
    let shop = Shop::open().await;
    let ((_, code), api) = (three_teas(&shop).await, shop.api());
    let opening = "2101-01-01T00:00:00Z";
    let edited = api.edit("tea", json!({ "stores": ["bund", 17, "bund"], "redeem_from": opening }));
    assert_eq!(edited.await.expect(200).body["stores"], json!(["17", "bund"]));
    let present = |till: String| scan(&api, &till, &code, "receipt", 1);

    present(till_in("airport")).await.expect_problem(409, "wrong_store");
    let storeless = redeem(&api, &code, "receipt", None).await.expect_problem(409, "wrong_store");
    assert!(storeless.field("detail").contains("seckill:store:ID"));
    let early = present(till_in("bund")).await.expect_problem(409, "redemption_not_started");
    assert_eq!(early.field("redeem_from"), opening);
    for (wrong, field) in [
        (json!({ "stores": [] }), "stores"),
        (json!({ "stores": ["the bund"] }), "stores[0]"),
        (json!({ "stores": Vec::from_iter(0..1_001) }), "stores"),
        (json!({ "redeem_until": opening }), "redeem_from"),
    ] {
        expect_invalid(api.edit("tea", wrong).await, field);
    }

    api.edit("tea", json!({ "redeem_from": null })).await.expect(200);
    let everywhere = token("van", "seckill:redeem seckill:store:bund seckill:store:17");
    present(everywhere).await.expect_problem(403, "forbidden");
    let done = present(till_in("17")).await.expect(201).body;
    assert_eq!(
        [&done["store"], &done["voucher"]],
        [&json!("17"), &json!({ "id": "tea", "name": "Tea" })]
    );
    api.edit("tea", json!({ "stores": null })).await.expect(200);
    present(till_in("airport")).await.expect(201);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_till_is_paired_once_can_only_redeem_and_undo_and_every_api_refuses_it_2_s_after_its_revocation()
 {
    let shop = Shop::open().await;
    let ((order, code), api) = (three_teas(&shop).await, shop.api());
    let (other_api, till) = (shop.start("api").await.api(), new_till(&api, "bund").await);
    let typed = till.field("pairing_code").to_lowercase().replace('-', " ");
    let mut tries = join_all([&api, &other_api].map(|api| pair(api, &typed).patiently())).await;
    tries.sort_by_key(|answer| answer.status);
    assert_eq!([tries[0].kind(), tries[1].kind()], ["accepted", "code_not_found"]);
    let key = tries[0].field("key");

    let done = scan(&api, &key, &code, "1", 3).await.expect(201);
    undo(&other_api, &done).bearer(&key).await.expect(200);
    for call in [
        api.get("/v1/orders"),
        api.get(&format!("/v1/orders/{order}")),
        api.post("/v1/vouchers/tea/orders"),
    ] {
        call.bearer(&key).await.expect_problem(403, "forbidden");
    }
    scan(&api, &format!("{key}0"), &code, "2", 1).await.expect_problem(401, "unauthenticated");
    let listed = api.get("/v1/tills").by_admin().await.expect(200).body["items"][0].take();
    assert!(listed["last_used_at"].is_string() && listed["revoked_at"].is_null(), "{listed}");
    assert_eq!(journal(&shop, "store=bund").await[0]["by"], listed["user_id"]);
    let stored: String =
        shop.query("SELECT string_agg(tills::text, '') FROM tills").await[0].get(0);
    for secret in [&key[key.len() - 32..], &till.field("pairing_code").replace('-', "")] {
        assert!(!stored.contains(secret) && !shop.logs().contains(secret));
    }

    scan(&other_api, &key, &code, "2", 1).await.expect(201);
    let revoke = || api.delete(&format!("/v1/tills/{}", till.field("id"))).by_admin();
    revoke().await.expect(204);
    let revoked_at = Instant::now();
    scan(&api, &key, &code, "3", 1).await.expect_problem(401, "unauthenticated");
    // It keeps calling meanwhile, which must not prolong its key.
    loop {
        let is_late = revoked_at.elapsed() > Duration::from_secs(2);
        let answer = scan(&other_api, &key, &code, "2", 1).patiently().await;
        if answer.status == 401 {
            break;
        }
        assert!(!is_late, "{}", answer.text);
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    revoke().await.expect(204);
}

#[tokio::test]
async fn a_pairing_code_dies_with_time_or_its_till_and_cannot_be_guessed_quickly() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let old = new_till(&api, "bund").await;
    shop.execute("UPDATE tills SET created_at = now() - interval '15 minutes'").await;
    let revoked = new_till(&api, "bund").await;
    api.delete(&format!("/v1/tills/{}", revoked.field("id"))).by_admin().await.expect(204);
    for till in [old, revoked] {
        pair(&api, &till.field("pairing_code")).await.expect_problem(404, "code_not_found");
    }

    let (good, began) = (new_till(&api, "bund").await.field("pairing_code"), Instant::now());
    let guess = |code: String| pair(&api, &code).patiently();
    let guesses = join_all((0..200).map(|_| guess(Code::generate().expose_in_groups()))).await;
    let told = guesses.iter().filter(|answer| answer.status != 429).count() as u64;
    assert!(told <= 31 + began.elapsed().as_secs(), "{told} guesses were answered");
    // A stranger's guesses shut no right code out.
    pair(&api, &good).await.expect(200);
}
