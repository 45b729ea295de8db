//! One account for each person.

use futures_util::future::join_all;
use serde_json::json;

use super::{ask, expect_limit, grant, phone};
use crate::selling::steps::{cancel, expect_clean_audit};
use crate::support::{Collector, SECRET, Shop, buyers, sign, token, until};

const NUMBER: &str = "+4915198765432";

#[tokio::test(flavor = "multi_thread")]
async fn twenty_accounts_with_one_number_get_one_ticket_and_the_number_is_kept_nowhere() {
    let collector = Collector::start().await;
    let everything =
        vec![("OTEL_TRACES_SAMPLER", "always_on".into()), ("SECKILL_LOG", "debug".into())];
    let shop = Shop::on([collector.settings(), everything].concat()).await;
    let [serve, second] = shop.start_all(["serve", "api"]).await;
    let apis = [serve.api(), second.api()];
    let terms = json!({ "total": 5, "one_per": ["phone_number"] });
    let (draw, sale) =
        (shop.create_draw(terms.clone()).await, shop.create_voucher_with(terms).await);
    let accounts = buyers(0..20);
    let all_ask = async |voucher: &str, route: &str| {
        let calls = accounts.iter().zip(apis.iter().cycle());
        join_all(calls.map(|(user, api)| ask(api, voucher, route, user, phone(NUMBER)).patiently()))
            .await
    };

    let mut first = String::new();
    for (voucher, route) in [(&sale, "orders"), (&draw, "entries")] {
        let (mut won, refused): (Vec<_>, Vec<_>) =
            all_ask(voucher, route).await.into_iter().partition(|answer| answer.status < 300);
        assert_eq!(won.len(), 1);
        first = won.remove(0).field("user_id");
        for answer in refused {
            assert!(!expect_limit(answer, None).text.contains("buyer-"));
        }
    }
    apis[0].post(&format!("/v1/users/{first}/erase")).by_admin().patiently().await.expect(200);
    all_ask(&draw, "entries").await.into_iter().for_each(|answer| drop(expect_limit(answer, None)));
    assert_eq!(shop.draw_record(&draw).await["tickets"], 1);
    assert_eq!(shop.count(&format!("persons WHERE user_id = '{first}'")).await, 0);
    let back_end = apis[0]
        .post(&format!("/v1/vouchers/{draw}/entries"))
        .bearer(&token("site", "seckill:delegate"));
    let back_end = back_end.header("seckill-user", "zoe");
    expect_limit(
        back_end.header("seckill-identity", &format!("phone_number={NUMBER}")).await,
        None,
    );

    shop.settle().await;
    let spans = || format!("{:?}", collector.spans());
    until("the spans arrive", async || spans().contains("POST /v1/users/{user_id}/erase")).await;
    let mut events = String::new();
    for topic in ["orders.v1", "vouchers.v1", "entries.v1"] {
        for event in shop.topic(topic).read().await {
            events += &format!("{} {:?} {}", event.key, event.headers, event.json());
        }
    }
    second.stop().await;
    for (place, text, sign_of_life) in [
        ("the dump", shop.dump().await, "persons"),
        ("Redis", shop.redis_contents().await, "confirmed_at"),
        ("the events", events, "phone_number"),
        ("the logs", shop.logs(), "DEBUG"),
        ("the traces", spans(), "reserve.lua"),
        ("the metrics", serve.metrics().await.0, "limit_reached"),
    ] {
        assert!(text.contains(sign_of_life), "{place}");
        assert!(!text.contains(&NUMBER[1..]), "the number is in {place}");
    }

    // The hash of someone who was erased goes when the sale ends.
    let kept = async |voucher| shop.count(&format!("persons WHERE voucher_id = '{voucher}'")).await;
    apis[0].edit(&sale, json!({ "ends_at": "2020-01-01T00:00:00Z" })).await.expect(200);
    let owner: String = shop.query("SELECT user_id FROM reservations").await[0].get(0);
    if owner.starts_with("buyer-") {
        apis[0].post(&format!("/v1/users/{owner}/erase")).by_admin().patiently().await.expect(200);
    }
    until("the hash has gone", async || kept(&sale).await == 0).await;
    assert_eq!(kept(&draw).await, 1);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_claim_counts_if_it_is_there_and_not_unverified_and_any_shared_one_makes_a_person() {
    let shop = Shop::open().await;
    let terms = json!({ "total": 9, "max_rebuys": 1, "one_per": ["email", "id.card"] });
    let (api, voucher) = (shop.api(), shop.create_voucher_with(terms).await);
    let buy = |user, claims| ask(&api, &voucher, "orders", user, claims).patiently();
    for (claims, lacking) in [
        (json!({}), "email"),
        (json!({ "email": " ", "id.card": 1 }), "email"),
        (json!({ "email": "a@b", "email_verified": false, "id.card": 1 }), "email"),
        (json!({ "email": "a@b", "email_verified": "false", "id.card": 1 }), "email"),
        (json!({ "email": "a@b", "id": { "card": 1, "card_verified": false } }), "id.card"),
        (json!({ "email": "a@b", "id": { "card": [1] } }), "id.card"),
    ] {
        let refused = buy("ann", claims).await.expect_problem(403, "identity_needed");
        assert!(refused.field("detail").contains(lacking), "{}", refused.text);
    }
    let ann = json!({ "email": "Ann@Shop.example", "email_verified": true, "id": { "card": 17 } });
    let order = buy("ann", ann.clone()).await.expect(202).field("id");
    buy("ann", json!({})).await.expect_problem(409, "already_ordered");
    expect_limit(buy("bob", json!({ "email": " ann@shop.EXAMPLE", "id.card": 18 })).await, None);
    expect_limit(buy("bob", json!({ "email": "bob@shop.example", "id.card": "17" })).await, None);
    buy("bob", json!({ "email": "bob@shop.example", "id.card": 18 })).await.expect(202);

    // The person stays with their first account when its order dies.
    shop.order_becomes(&order, "confirmed").await;
    cancel(&shop, &order).await;
    expect_limit(buy("cat", ann.clone()).await, None);
    ask(&api, &voucher, "orders", "ann", ann).json(&json!({ "replaces": order })).await.expect(202);
    grant(&api, &voucher, "cat", None).await.expect(202);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn only_a_back_end_gives_the_values_in_a_header_and_its_own_claims_never_count() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let voucher =
        shop.create_voucher_with(json!({ "total": 9, "one_per": ["phone_number"] })).await;
    let site = json!({ "sub": "site", "scope": "seckill:delegate", "phone_number": "+1", "exp": 4_000_000_000_u32 });
    let path = format!("/v1/vouchers/{voucher}/orders");
    let buy_for = |user| api.post(&path).bearer(&sign(&site, SECRET)).header("seckill-user", user);
    let with = |user, values| buy_for(user).header("seckill-identity", values);

    buy_for("ann").await.expect_problem(403, "identity_needed");
    with("ann", "phone_number=%2B49&phone_number_verified=false")
        .await
        .expect_problem(403, "identity_needed");
    for bad in ["+49", "phone_number=%ff", "phone_number=%2B49&phone_number=%2B50"] {
        let refused = with("ann", bad).await.expect_problem(400, "invalid_request");
        assert!(refused.body["field"] == "Seckill-Identity" && !refused.text.contains("49"));
    }
    with("ann", "email=a%40b&phone_number=%2B49").await.expect(202);
    expect_limit(with("bob", "phone_number=+49").await, None);
    expect_limit(ask(&api, &voucher, "orders", "bob", phone("+49")).await, None);
    let own = api.buy(&voucher, "bob").header("seckill-identity", "phone_number=%2B50");
    own.await.expect_problem(403, "forbidden");
}

#[tokio::test]
async fn in_a_group_a_person_wins_once_whichever_accounts_they_enter_with() {
    let shop = Shop::open().await;
    let api = shop.api();
    for (id, account) in [("a", "ann"), ("b", "bob")] {
        shop.create_draw(
            json!({ "id": id, "total": 1, "group": "shoe", "one_per": ["phone_number"] }),
        )
        .await;
        ask(&api, id, "entries", account, phone(NUMBER)).await.expect(201);
    }
    shop.start_draws(&["a", "b"]).await;
    let order = shop.served_order("a", "ann").await;
    shop.entry_becomes("b", "bob", "closed").await;
    let again = async || {
        shop.redis_catches_up("b").await;
        ask(&api, "b", "orders", "bob", phone(NUMBER)).patiently().await
    };
    expect_limit(again().await, None);

    // A paid order outlives its buyer's erasure, and goes on counting for the person.
    api.pay(&order, "charge").await.expect(200);
    api.post("/v1/users/ann/erase").by_admin().await.expect(200);
    assert_eq!(shop.count("group_claims WHERE user_id = 'ann'").await, 0);
    // That holds while any of the group is on sale. The hash from another sale shows that a reconciler has looked.
    let other = shop.create_voucher_with(json!({ "total": 1, "one_per": ["phone_number"] })).await;
    ask(&api, &other, "orders", "zoe", phone(NUMBER)).await.expect(202);
    api.post("/v1/users/zoe/erase").by_admin().await.expect(200);
    shop.execute("UPDATE quota SET ends_at = now() WHERE voucher_id <> 'b'").await;
    until("one hash has gone", async || shop.count("persons WHERE is_erased").await == 1).await;
    expect_limit(again().await, None);
    expect_clean_audit(&shop).await;
    api.step(&order, "refund").by_admin().await.expect(200);
    again().await.expect(202);
    expect_clean_audit(&shop).await;
}

#[tokio::test]
async fn a_new_phone_does_not_free_an_account_from_the_person_it_has_been() {
    let shop = Shop::open().await;
    let api = shop.api();
    for id in ["a", "b"] {
        let terms = json!({ "id": id, "total": 2, "max_rebuys": 1, "group": "shoe", "one_per": ["phone_number"] });
        shop.create_voucher_with(terms).await;
    }
    let dead = ask(&api, "a", "orders", "ann", phone("1")).await.expect(202).field("id");
    shop.order_becomes(&dead, "confirmed").await;
    cancel(&shop, &dead).await;
    ask(&api, "b", "orders", "bob", phone("1")).await.expect(202);
    let rebuy = ask(&api, "a", "orders", "ann", phone("2")).json(&json!({ "replaces": dead }));
    expect_limit(rebuy.patiently().await, None);
    expect_clean_audit(&shop).await;
}
