//! With a login service for staff, the customers' login cannot make an admin.

use serde_json::{Value, json};

use super::login_service::{ISSUER, Key, LoginService, for_an_hour};
use crate::support::{Api, SECRET, Shop, sign, until};

const POWERS: &str = "seckill:admin seckill:pay seckill:delegate";

async fn admin_status(api: &Api, key: &Key, claims: Value) -> u16 {
    api.get("/v1/blocked-users").bearer(&key.sign(claims)).await.status
}

fn by_secret(user: &str, scope: &str) -> String {
    sign(&for_an_hour(json!({ "sub": user, "scope": scope, "iss": ISSUER })), SECRET)
}

/// Creates a voucher with the shared secret, and gives the path that buys it.
async fn put_on_sale(api: &Api) -> &'static str {
    let tea = json!({ "id": "tea", "name": "Tea", "total": 5, "line": "waitlist" });
    api.post("/v1/vouchers")
        .bearer(&by_secret("shop", "seckill:admin"))
        .json(&tea)
        .await
        .expect(201);
    "/v1/vouchers/tea/orders"
}

#[tokio::test]
async fn the_same_id_from_the_two_logins_is_two_users() {
    let key = Key::elliptic("shared");
    let login = LoginService::publishing(json!([key.public()])).await;
    let shop = Shop::migrated().await;
    let for_staff = [
        ("SECKILL_STAFF_JWKS_URL", &*login.url),
        ("SECKILL_STAFF_JWT_ISSUER", "office"),
        ("SECKILL_STAFF_JWT_SCOPE_CLAIM", "roles"),
    ];
    let api = shop.start_with("api", &[&login.settings()[..], &for_staff].concat()).await.api();
    let buy = put_on_sale(&api).await;
    let customer = key.sign(json!({ "sub": "17" }));
    let staff = |roles: &str| key.sign(json!({ "sub": "17", "iss": "office", "roles": roles }));
    let (clerk, cashier, admin) = (staff(""), staff("seckill:pay"), staff("seckill:admin"));
    let id = api.post(buy).bearer(&customer).await.expect(202).field("id");

    for token in [&clerk, &cashier, &admin] {
        let entries = "/v1/vouchers/tea/entries";
        let own = format!("{entries}/me");
        for call in [api.post(buy), api.post(entries), api.get(&own), api.delete(&own)] {
            call.bearer(token).await.expect_problem(403, "forbidden");
        }
    }
    let (order, code) = (format!("/v1/orders/{id}"), format!("/v1/orders/{id}/code"));
    api.get(&order).bearer(&clerk).await.expect_problem(404, "order_not_found");
    for (token, status) in [(&clerk, 404), (&cashier, 403)] {
        api.get(&code).bearer(token).await.expect(status);
        api.step(&id, "cancel").bearer(token).await.expect(status);
        assert_eq!(api.get("/v1/orders").bearer(token).await.expect(200).body["items"], json!([]));
    }
    // It is not the cashier's own payment.
    let payment = api.step(&id, "pay").bearer(&cashier).header("prefer", "wait=5");
    payment.json(&json!({ "payment_reference": "charge" })).await.expect(200);
    let for_a_buyer = api.post(buy).bearer(&staff("seckill:delegate")).header("seckill-user", "18");
    for_a_buyer.await.expect(202);

    let block = || api.put("/v1/blocked-users/17").bearer(&admin);
    block().await.expect_problem(403, "forbidden");
    block().json(&json!({ "stops": "buying" })).await.expect(200);
    api.get(&code).bearer(&admin).await.expect(200);
}

#[tokio::test]
async fn an_erasure_spares_the_other_logins_user_of_the_same_id() {
    let key = Key::elliptic("staff");
    let login = LoginService::publishing(json!([key.public()])).await;
    let shop = Shop::migrated().await;
    let settings = [
        ("SECKILL_STAFF_JWKS_URL", &*login.url),
        ("SECKILL_STAFF_JWT_ISSUER", ISSUER),
        ("SECKILL_STAFF_JWT_SCOPE_CLAIM", "roles"),
    ];
    let api = shop.start_with("api", &settings).await.api();
    for user in ["17", "18"] {
        let boss = key.sign(json!({ "sub": user, "roles": "seckill:admin" }));
        let terms = json!({ "id": user, "name": "Tea", "total": 1 });
        api.post("/v1/vouchers").bearer(&boss).json(&terms).await.expect(201);
        let order = api.buy(user, user).await.expect(202).field("id");
        api.step(&order, "cancel").by(user).header("prefer", "wait=5").await.expect(200);
    }
    let traces = async |user: &str| {
        let places =
            ["orders WHERE user_id", "order_history WHERE actor", "voucher_history WHERE actor"];
        let mut counts = Vec::new();
        for place in places {
            counts.push(shop.count(&format!("{place} = '{user}'")).await);
        }
        counts
    };
    let erase = |user: &str| api.post(&format!("/v1/users/{user}/erase")).by_admin();
    let as_staff = json!({ "who": "staff" });
    let block = api.put("/v1/blocked-users/17").by_admin().json(&json!({ "stops": "powers" }));
    block.await.expect(200);

    for _ in 0..2 {
        assert_eq!(erase("17").await.expect(200).field("who"), "customer");
        erase("18").json(&as_staff).await.expect(200);
        assert_eq!([traces("17").await, traces("18").await], [[0, 0, 1], [1, 1, 0]]);
    }
    erase("17").json(&as_staff).await.expect_problem(409, "user_blocked");
}

#[tokio::test]
async fn only_the_staffs_login_and_the_secret_grant_powers() {
    // The same `kid`, which two services may well choose.
    let (customers_key, staff_key) = (Key::elliptic("1"), Key::elliptic("1"));
    let customers = LoginService::publishing(json!([customers_key.public()])).await;
    let staff = LoginService::publishing(json!([staff_key.public()])).await;
    let shop = Shop::migrated().await;
    let settings = [
        ("SECKILL_JWKS_URL", &*customers.url),
        ("SECKILL_JWT_ISSUER", ISSUER),
        ("SECKILL_JWT_SCOPE_CLAIM", "scope"),
        ("SECKILL_STAFF_JWKS_URL", &*staff.url),
        ("SECKILL_STAFF_JWT_ISSUER", "office"),
        ("SECKILL_STAFF_JWT_AUDIENCE", "sale"),
        ("SECKILL_STAFF_JWT_USER_CLAIM", "oid"),
        ("SECKILL_STAFF_JWT_SCOPE_CLAIM", "roles"),
    ];
    let api = shop.start_with("api", &settings).await.api();
    let buy = put_on_sale(&api).await;

    let eve = customers_key.sign(json!({ "sub": "eve", "scope": POWERS }));
    assert_eq!(api.post(buy).bearer(&eve).await.expect(202).field("user_id"), "eve");
    let anns = api.post(buy).bearer(&by_secret("ann", "")).await.expect(202).field("id");
    for call in [
        api.get("/v1/blocked-users"),
        api.step(&anns, "refund"),
        api.post(buy).header("seckill-user", "bob"),
    ] {
        call.bearer(&eve).await.expect_problem(403, "forbidden");
    }

    let boss = |iss: &str, aud: &str| json!({ "oid": "boss", "roles": ["seckill:admin"], "iss": iss, "aud": aud });
    assert_eq!(admin_status(&api, &staff_key, boss("office", "sale")).await, 200);
    assert_eq!(admin_status(&api, &staff_key, boss("office", "payroll")).await, 401);
    assert_eq!(admin_status(&api, &staff_key, boss("elsewhere", "sale")).await, 401);
    assert_eq!(admin_status(&api, &customers_key, boss("office", "sale")).await, 401);
}

#[tokio::test]
async fn two_logins_that_share_their_keys_are_told_apart_by_issuer_or_audience() {
    let key = Key::elliptic("shared");
    let login = LoginService::publishing(json!([key.public()])).await;
    let shop = Shop::migrated().await;
    for (staff_issuer, staff_audience) in [("office", "sale"), ("shop", "back-office")] {
        let settings = [
            ("SECKILL_JWKS_URL", &*login.url),
            ("SECKILL_JWT_ISSUER", "shop"),
            ("SECKILL_JWT_AUDIENCE", "sale"),
            ("SECKILL_JWT_SCOPE_CLAIM", "scope"),
            ("SECKILL_STAFF_JWKS_URL", &*login.url),
            ("SECKILL_STAFF_JWT_ISSUER", staff_issuer),
            ("SECKILL_STAFF_JWT_AUDIENCE", staff_audience),
        ];
        let api = shop.start_with("api", &settings).await.api();
        let claims = |iss, aud| json!({ "sub": "ann", "scope": POWERS, "iss": iss, "aud": aud });
        assert_eq!(admin_status(&api, &key, claims(staff_issuer, staff_audience)).await, 200);
        assert_eq!(admin_status(&api, &key, claims("shop", "sale")).await, 403);
        assert_eq!(admin_status(&api, &key, claims(staff_issuer, "payroll")).await, 401);
    }
}

#[tokio::test]
async fn the_sale_goes_on_while_the_staffs_login_is_down() {
    let (customers_key, staff_key) = (Key::elliptic("customers"), Key::elliptic("staff"));
    let customers = LoginService::publishing(json!([customers_key.public()])).await;
    let staff = LoginService::publishing(json!([])).await;
    staff.go_down();
    let shop = Shop::migrated().await;
    let settings = [
        ("SECKILL_JWKS_URL", &*customers.url),
        ("SECKILL_JWT_ISSUER", ISSUER),
        ("SECKILL_JWT_SCOPE_CLAIM", "scope"),
        ("SECKILL_STAFF_JWKS_URL", &*staff.url),
        ("SECKILL_STAFF_JWT_ISSUER", "office"),
    ];
    let role = shop.start_with("api", &settings).await;
    let (api, boss) = (role.api(), json!({ "sub": "boss", "scope": POWERS, "iss": "office" }));

    let buy = put_on_sale(&api).await;
    api.post(buy).bearer(&customers_key.sign(json!({ "sub": "ann" }))).await.expect(202);
    assert_eq!(admin_status(&api, &staff_key, boss.clone()).await, 503);
    let readiness = role.ops().get("/readyz").await.expect(200);
    assert!(readiness.text.contains("SECKILL_STAFF_JWKS_URL"), "{}", readiness.text);
    assert!(!(shop.logs() + &readiness.text).contains("hunter2"));

    staff.publish(json!([staff_key.public()]));
    until("staff are let in", async || admin_status(&api, &staff_key, boss.clone()).await == 200)
        .await;
}

#[tokio::test]
async fn settings_that_would_not_keep_customers_out_are_refused_by_name() {
    let login = LoginService::publishing(json!([])).await;
    let shop = Shop::migrated().await;
    let (keys, staff_keys) =
        (("SECKILL_JWKS_URL", &*login.url), ("SECKILL_STAFF_JWKS_URL", &*login.url));
    let (issuer, staff_issuer) = (("SECKILL_JWT_ISSUER", "a"), ("SECKILL_STAFF_JWT_ISSUER", "a"));
    let audiences = [("SECKILL_JWT_AUDIENCE", "b"), ("SECKILL_STAFF_JWT_AUDIENCE", "b")];
    for (settings, complaint) in [
        (&[staff_issuer][..], "SECKILL_STAFF_JWT_ISSUER does nothing without"),
        (&[staff_keys], "needs SECKILL_STAFF_JWT_ISSUER"),
        (&[("SECKILL_STAFF_JWKS_URL", "keys.json")], "SECKILL_STAFF_JWKS_URL is not an http"),
        (&[keys, staff_keys, issuer, staff_issuer], "could pass for a staff token"),
        (
            &[keys, staff_keys, issuer, staff_issuer, audiences[0], audiences[1]],
            "could pass for a staff token",
        ),
    ] {
        shop.run_with(&["api"], settings).await.expect_code(2).expect_text(complaint);
    }
}
