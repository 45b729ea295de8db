//! Who may do what: every route against every kind of caller, delegation, the rate limit and CORS.

use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD as BASE64};
use jiff::Timestamp;
use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{SECRET, Shop, sign, token, until};

/// The kinds of caller, as user and scope: the order's owner, another buyer, and each scope on its own.
const CALLERS: [(&str, &str); 7] = [
    ("ann", ""),
    ("bob", "admin"),
    ("p", "seckill:pay"),
    ("d", "seckill:delegate"),
    ("r", "seckill:redeem"),
    ("s", "seckill:support"),
    ("a", "seckill:admin"),
];
const BUYER: [u16; 7] = [200, 200, 200, 200, 403, 200, 200];
const ADMIN: [u16; 7] = [403, 403, 403, 403, 403, 403, 200];
const ADMIN_FINDS_NONE: [u16; 7] = [403, 403, 403, 403, 403, 403, 404];
const SUPPORT: [u16; 7] = [403, 403, 403, 403, 403, 200, 200];

/// Each route that needs a token, and the status for each of [`CALLERS`]. The order is refunded, so a
/// caller who is let in does not change it.
const ROUTES: &[(&str, &str, [u16; 7])] = &[
    ("POST", "/v1/vouchers/{id}/orders", [409, 202, 202, 202, 403, 202, 202]),
    ("GET", "/v1/me", [200; 7]),
    ("GET", "/v1/orders", [200; 7]),
    ("GET", "/v1/orders/{id}", [200, 404, 200, 404, 404, 200, 200]),
    ("PATCH", "/v1/orders/{id}", [403, 403, 409, 403, 403, 409, 409]),
    ("POST", "/v1/orders/{id}/cancel", [409, 404, 403, 404, 404, 409, 409]),
    ("POST", "/v1/orders/{id}/pay", [403, 403, 409, 403, 403, 403, 403]),
    ("POST", "/v1/orders/{id}/refund", [403, 403, 200, 403, 403, 403, 200]),
    ("GET", "/v1/orders/{id}/code", [409, 404, 403, 404, 404, 409, 409]),
    ("POST", "/v1/orders/{id}/code/replace", [409, 404, 403, 404, 404, 409, 409]),
    ("POST", "/v1/orders/lookup", SUPPORT),
    ("GET", "/v1/orders/{id}/history", SUPPORT),
    ("POST", "/v1/redemptions/{id}/undo", [403, 403, 403, 403, 404, 404, 404]),
    ("POST", "/v1/tills", [403, 403, 403, 403, 403, 403, 201]),
    ("GET", "/v1/tills", ADMIN),
    ("DELETE", "/v1/tills/{id}", [403, 403, 403, 403, 403, 403, 404]),
    ("GET", "/v1/journal", SUPPORT),
    ("GET", "/v1/journal/totals", SUPPORT),
    ("GET", "/v1/users/{user_id}", SUPPORT),
    ("POST", "/v1/redemptions", [403, 403, 403, 403, 409, 403, 403]),
    ("POST", "/v1/vouchers", [403, 403, 403, 403, 403, 403, 201]),
    ("PATCH", "/v1/vouchers/{id}", ADMIN),
    ("DELETE", "/v1/vouchers/{id}", [403, 403, 403, 403, 403, 403, 409]),
    ("POST", "/v1/vouchers/{id}/grants", [403, 403, 403, 403, 403, 403, 202]),
    ("GET", "/v1/vouchers/{id}/orders", SUPPORT),
    ("GET", "/v1/vouchers/{id}/history", SUPPORT),
    ("GET", "/v1/vouchers/{id}/stats", SUPPORT),
    ("POST", "/v1/vouchers/{id}/entries", [200, 201, 201, 201, 403, 201, 201]),
    ("GET", "/v1/vouchers/{id}/entries/me", BUYER),
    ("DELETE", "/v1/vouchers/{id}/entries/me", BUYER),
    ("GET", "/v1/vouchers/{id}/entries", SUPPORT),
    ("POST", "/v1/vouchers/{id}/draw", [403, 403, 403, 403, 403, 403, 409]),
    ("PUT", "/v1/blocked-users/{user_id}", ADMIN),
    ("DELETE", "/v1/blocked-users/{user_id}", [403, 403, 403, 403, 403, 403, 204]),
    ("GET", "/v1/blocked-users", ADMIN),
    ("POST", "/v1/users/{user_id}/erase", ADMIN),
    ("POST", "/v1/vouchers/{id}/cancel", ADMIN),
    ("POST", "/v1/webhooks", [403, 403, 403, 403, 403, 403, 422]),
    ("GET", "/v1/webhooks", ADMIN),
    ("GET", "/v1/webhooks/{id}", ADMIN_FINDS_NONE),
    ("PATCH", "/v1/webhooks/{id}", ADMIN_FINDS_NONE),
    ("DELETE", "/v1/webhooks/{id}", ADMIN_FINDS_NONE),
    ("POST", "/v1/webhooks/{id}/test", ADMIN_FINDS_NONE),
    ("POST", "/v1/webhooks/{id}/rotate", ADMIN_FINDS_NONE),
    ("POST", "/v1/webhooks/{id}/retry", ADMIN_FINDS_NONE),
    ("GET", "/v1/webhooks/{id}/failures", ADMIN_FINDS_NONE),
    ("DELETE", "/v1/webhooks/{id}/failures", ADMIN_FINDS_NONE),
    ("PUT", "/v1/halt", ADMIN),
    ("GET", "/v1/halt", SUPPORT),
    ("DELETE", "/v1/halt", [403, 403, 403, 403, 403, 403, 204]),
];

#[tokio::test]
async fn every_route_against_every_kind_of_caller() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(10).await;
    let order = shop.confirmed_order(&voucher, "ann").await;
    shop.api().pay(&order, "charge").await.expect(200);
    let code = shop.api().get(&format!("/v1/orders/{order}/code")).by("ann").await.field("code");
    shop.api().step(&order, "refund").by_admin().await.expect(200);
    let draw = shop.create_draw(json!({ "total": 1 })).await;
    shop.queue(&draw, &["ann"]).await;
    let id_in = |route: &str| match route {
        _ if route.starts_with("/v1/orders") || route.starts_with("/v1/webhooks") => &order,
        _ if route.contains("/entries") || route.ends_with("/draw") => &draw,
        _ => &voucher,
    };
    let strict = [("SECKILL_JWT_AUDIENCE", "sale"), ("SECKILL_JWT_ISSUER", "login")];
    let api = shop.start_with("api", &strict).await.api();

    let now = Timestamp::now().as_second();
    let claims = |changes: Value| {
        let mut claims = json!({ "sub": "ann", "exp": now + 3_600, "aud": "sale", "iss": "login",
                                 "scope": "seckill:admin seckill:pay" });
        let fields = claims.as_object_mut().unwrap();
        fields.extend(changes.as_object().unwrap().clone());
        fields.retain(|_, value| !value.is_null());
        claims
    };
    let unsigned =
        [json!({ "alg": "none" }), claims(json!({}))].map(|part| BASE64.encode(part.to_string()));
    let mut invalid = vec![
        "nonsense".to_owned(),
        format!("{}.", unsigned.join(".")),
        sign(&claims(json!({})), "another-secret-that-is-long-enough-too"),
    ];
    invalid.extend(
        [
            json!({ "exp": now - 60 }),
            json!({ "exp": null }),
            json!({ "nbf": now + 600 }),
            json!({ "aud": "other" }),
            json!({ "aud": null }),
            json!({ "iss": "other" }),
            json!({ "iss": null }),
            json!({ "sub": null }),
        ]
        .map(|changes| sign(&claims(changes), SECRET)),
    );
    let signed = |(user, scope)| sign(&claims(json!({ "sub": user, "scope": scope })), SECRET);
    let valid = CALLERS.map(signed);
    let back_end = signed(("shop", "seckill:delegate seckill:admin seckill:pay seckill:redeem"));

    for &(method, route, statuses) in ROUTES {
        let path = route.replace("{id}", id_in(route)).replace("{user_id}", "eve");
        let body = match route.rsplit('/').next().unwrap() {
            "pay" => json!({ "payment_reference": "charge" }),
            "vouchers" => json!({ "name": "Tea", "total": 1 }),
            "redemptions" => json!({ "code": code, "reference": "receipt" }),
            "halt" if method == "PUT" => json!({ "reason": "A drill" }),
            "cancel" if route.starts_with("/v1/vouchers") => json!({ "reason": "No supplier" }),
            "lookup" => json!({ "code": code }),
            "tills" if method == "POST" => json!({ "name": "Desk", "store": "bund" }),
            "draw" => json!({ "seed": "1" }),
            "grants" => json!({ "user_id": "cat", "reason": "A prize" }),
            _ if route == "/v1/orders/{id}" => json!({ "pay_by": "2100-01-01T00:00:00Z" }),
            _ => json!({}),
        };
        let call = || api.call(method.parse().unwrap(), &path).json(&body);
        assert_eq!(
            call().await.expect_problem(401, "unauthenticated").header("www-authenticate"),
            "Bearer"
        );
        for token in &invalid {
            call().bearer(token).await.expect_problem(401, "unauthenticated");
        }
        for ((token, status), caller) in valid.iter().zip(statuses).zip(CALLERS) {
            assert_eq!(call().bearer(token).await.status, status, "{method} {route} {caller:?}");
        }
        let as_the_owner = call().bearer(&back_end).header("seckill-user", "ann").await;
        assert_eq!(as_the_owner.status, statuses[0], "{method} {route} by a back end");
        call()
            .bearer(&valid[1])
            .header("seckill-user", "ann")
            .await
            .expect_problem(403, "forbidden");
    }

    let document = api.get("/openapi.json").await.expect(200).body;
    for (route, methods) in document["paths"].as_object().unwrap() {
        for (method, operation) in methods.as_object().unwrap() {
            let listed = ROUTES.iter().any(|it| it.0.eq_ignore_ascii_case(method) && it.1 == route);
            // An empty way of signing in makes the token optional.
            let ways = operation["security"].as_array();
            let needs_token = ways.is_some_and(|ways| !ways.contains(&json!({})));
            assert_eq!(listed, needs_token, "{method} {route}");
            if !listed && method == "get" {
                let call = || api.get(&route.replace("{id}", id_in(route)));
                call().await.expect(200);
                for token in invalid.iter().chain(&valid) {
                    call().bearer(token).await.expect(200);
                }
            }
        }
    }
    assert!(invalid.iter().chain(&valid).all(|token| !shop.logs().contains(token)));
}

#[tokio::test]
async fn a_back_end_acts_as_the_buyer_that_it_names_and_as_no_more() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(5).await);
    let back_end = token("shop", "seckill:delegate seckill:admin seckill:pay");
    let post_as = |user, path: &str| api.post(path).bearer(&back_end).header("seckill-user", user);
    let buy = format!("/v1/vouchers/{voucher}/orders");

    let order = post_as("%E7%8E%8B%20a+b", &buy).await.expect(202);
    assert_eq!(order.field("user_id"), "王 a+b");
    shop.buy(&voucher, "王 a+b").await.expect_problem(409, "already_ordered");
    let id = order.field("id");
    post_as("eve", &format!("/v1/orders/{id}/cancel")).await.expect_problem(404, "order_not_found");
    for bad in ["%FF", "a%00b", ""] {
        assert_eq!(
            post_as(bad, &buy).await.expect_problem(400, "invalid_request").field("field"),
            "Seckill-User"
        );
    }
    api.put("/v1/blocked-users/eve").by_admin().await.expect(200);
    post_as("eve", &buy).await.expect_problem(403, "user_blocked");

    for scope in ["seckill:pay", "seckill:pay seckill:redeem"] {
        let own_payment = api.step(&id, "pay").bearer(&token("王 a+b", scope));
        own_payment.json(&json!({ "payment_reference": 1 })).await.expect_problem(403, "forbidden");
    }
}

#[tokio::test]
async fn the_default_rate_limit_spares_a_person_and_stops_a_bot() {
    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &[("SECKILL_RATE_LIMIT_PER_SECOND", "")]).await.api();
    let voucher = shop.create_voucher(5).await;
    assert_eq!(shop.rush(&voucher, &vec!["ann".into(); 30]).await.count("rate_limited"), 0);

    let bot = shop.rush(&voucher, &vec!["bot".into(); 500]).await;
    let (_, refusal) = bot.0.iter().find(|(_, answer)| answer.status == 429).unwrap();
    assert_eq!(refusal.clone().expect_problem(429, "rate_limited").header("retry-after"), "1");
    api.buy(&voucher, "bob").await.expect(202);
    until("the bot is heard again", async || api.buy(&voucher, "bot").await.status == 409).await;
}

#[tokio::test]
async fn only_the_listed_origins_get_cors_headers() {
    const ALLOW: &str = "access-control-allow-origin";
    let shop = Shop::migrated().await;
    let closed = shop.start("api").await.api();
    let origins = [("SECKILL_CORS_ORIGINS", "https://Shop.example/, https://m.shop.example")];
    let open = shop.start_with("api", &origins).await.api();

    let preflight = open
        .call(Method::OPTIONS, "/v1/vouchers/tea/orders")
        .header("origin", "https://shop.example");
    let preflight = preflight.header("access-control-request-method", "POST").await.expect(200);
    assert_eq!(preflight.header(ALLOW), "https://shop.example");
    for (api, origin, allowed) in [
        (&open, "https://m.shop.example", true),
        (&open, "https://other.example", false),
        (&closed, "https://shop.example", false),
    ] {
        let refusal = api.get("/v1/orders").header("origin", origin).await.expect(401);
        assert_eq!(refusal.headers.contains_key(ALLOW), allowed, "{origin}");
    }
}
