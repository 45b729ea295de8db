//! The user and the scopes, wherever a login service puts them.

use serde_json::{Value, json};

use super::login_service::{ISSUER, Key, LoginService, for_an_hour};
use crate::support::{Answer, Api, SECRET, Shop, read_repository, sign};

/// Asks for something that only an admin gets.
async fn as_admin(api: &Api, claims: &Value) -> Answer {
    api.get("/v1/blocked-users").bearer(&sign(&for_an_hour(claims.clone()), SECRET)).await
}

#[tokio::test]
async fn scopes_are_a_string_or_an_array_and_an_empty_audience_is_none() {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    let strict = shop.start_with("api", &[("SECKILL_JWT_AUDIENCE", "sale")]).await.api();
    for (scope, status) in [
        (json!("openid seckill:admin"), 200),
        (json!(["openid", "seckill:admin"]), 200),
        (json!([]), 403),
        (json!(null), 403),
        (json!(["not seckill:admin"]), 403),
        (json!("another-api/seckill:admin"), 403),
        (json!(7), 401),
        (json!({ "seckill:admin": true }), 401),
    ] {
        let answer = as_admin(&api, &json!({ "sub": "ann", "scope": scope })).await;
        assert_eq!(answer.status, status, "{scope}: {}", answer.text);
    }
    as_admin(&api, &json!({ "sub": "ann", "roles": ["seckill:admin"] })).await.expect(403);

    for (aud, statuses) in [
        (json!([]), [200, 401]),
        (json!(null), [200, 401]),
        (json!("sale"), [401, 200]),
        (json!(["account", "sale"]), [401, 200]),
        (json!(""), [401, 401]),
        (json!(7), [401, 401]),
    ] {
        let claims = json!({ "sub": "ann", "scope": "seckill:admin", "aud": aud });
        let answers = [as_admin(&api, &claims).await, as_admin(&strict, &claims).await];
        assert_eq!(answers.map(|answer| answer.status), statuses, "{aud}");
    }
}

#[tokio::test]
async fn claims_may_be_nested_and_their_names_may_have_dots() {
    let shop = Shop::migrated().await;
    let settings = [
        ("SECKILL_JWT_USER_CLAIM", "https://shop.example/app.user.id"),
        ("SECKILL_JWT_SCOPE_CLAIM", "access.shop.example.roles, https://shop.example/roles,scp"),
    ];
    let api = shop.start_with("api", &settings).await.api();
    for (name, value, status) in [
        ("scp", json!("openid seckill:admin"), 200),
        ("https://shop.example/roles", json!(["seckill:admin"]), 200),
        ("access", json!({ "shop.example": { "roles": ["seckill:admin"] } }), 200),
        ("access", json!({ "shop": { "example": { "roles": "seckill:admin" } } }), 200),
        ("access", json!({ "other.example": { "roles": ["seckill:admin"] } }), 403),
        ("access", json!("seckill:admin"), 403),
        ("scope", json!("seckill:admin"), 403),
    ] {
        let claims =
            json!({ "https://shop.example/app": { "user": { "id": "ann" } }, name: value });
        assert_eq!(as_admin(&api, &claims).await.status, status, "{claims}");
    }
    for (claims, detail) in [
        (json!({ "sub": "ann" }), "has no https://shop.example/app.user.id"),
        (json!({ "https://shop.example/app.user.id": ["ann"] }), "app.user.id is not a user id"),
        (json!({ "https://shop.example/app.user.id": "ann", "scp": [1] }), "scp is neither"),
    ] {
        let refusal = as_admin(&api, &claims).await.expect_problem(401, "unauthenticated");
        assert!(refusal.field("detail").contains(detail), "{}", refusal.text);
    }

    let command = ["token", "--user", "shop", "--scope", "seckill:admin"];
    let admin = shop.run_with(&command, &settings).await.expect_code(0).stdout;
    let tea = json!({ "id": "tea", "name": "Tea", "total": 1 });
    api.post("/v1/vouchers").bearer(admin.trim()).json(&tea).await.expect(201);
    let user = json!({ "user": { "id": 9_007_199_254_740_993_u64 } });
    let buyer = sign(&for_an_hour(json!({ "sub": "x", "https://shop.example/app": user })), SECRET);
    let order = api.post("/v1/vouchers/tea/orders").bearer(&buyer).await.expect(202);
    assert_eq!(order.field("user_id"), "9007199254740993");

    for (name, value) in [("SECKILL_JWT_SCOPE_CLAIM", "scp,"), ("SECKILL_JWT_USER_CLAIM", "a b")] {
        shop.run_with(&["api"], &[(name, value)]).await.expect_code(2).expect_text(name);
    }
}

#[tokio::test]
async fn a_login_services_scope_grants_no_power_and_no_membership_unless_it_is_named() {
    let key = Key::elliptic("key");
    let login = LoginService::publishing(json!([key.public()])).await;
    let shop = Shop::migrated().await;
    shop.start("api").await;
    let for_members = json!({ "total": 5, "members": { "scope": "club:gold" } });
    let buy = format!("/v1/vouchers/{}/orders", shop.create_voucher_with(for_members).await);
    let claims = |iss| json!({ "sub": "eve", "iss": iss, "scope": "seckill:admin seckill:delegate club:gold" });
    let (eve, from_the_office) = (key.sign(claims(ISSUER)), key.sign(claims("office")));

    let api = shop.start_with("api", &login.settings()).await.api();
    let refusal = api.get("/v1/blocked-users").bearer(&eve).await.expect_problem(403, "forbidden");
    assert!(refusal.field("detail").contains("SECKILL_JWT_SCOPE_CLAIM"));
    api.post(&buy).bearer(&eve).await.expect_problem(403, "members_only");
    api.post(&buy)
        .bearer(&eve)
        .header("seckill-user", "ann")
        .await
        .expect_problem(403, "forbidden");
    as_admin(&api, &claims(ISSUER)).await.expect(200);

    let staff = [("SECKILL_STAFF_JWKS_URL", &*login.url), ("SECKILL_STAFF_JWT_ISSUER", "office")];
    let api = shop.start_with("api", &staff).await.api();
    api.get("/v1/blocked-users").bearer(&from_the_office).await.expect_problem(403, "forbidden");

    let named = [&login.settings()[..], &[("SECKILL_JWT_SCOPE_CLAIM", "scope")]].concat();
    let api = shop.start_with("api", &named).await.api();
    api.get("/v1/blocked-users").bearer(&eve).await.expect(200);
    api.post(&buy).bearer(&eve).await.expect(202);
}

/// The services themselves are not here. Each token has the shape that their manuals describe.
#[tokio::test]
async fn each_recipe_in_the_manual_tells_its_admins_from_its_buyers() {
    let key = Key::rsa("key");
    let login = LoginService::publishing(json!([key.public()])).await;
    let (shop, page) = (Shop::migrated().await, read_repository("docs/login.md"));
    let recipes = [
        (
            "Keycloak",
            json!({ "iss": "https://login.shop.example/realms/shop", "aud": ["seckill", "account"],
                    "sub": "ann", "scope": "openid seckill:admin",
                    "realm_access": { "roles": ["offline_access"] } }),
            vec![("realm_access", json!({ "roles": ["offline_access", "seckill:admin"] }))],
        ),
        (
            "Auth0",
            json!({ "iss": "https://TENANT.auth0.com/", "sub": "auth0|7", "scope": "openid",
                    "aud": ["https://sale.shop.example", "https://TENANT.auth0.com/userinfo"],
                    "permissions": [] }),
            vec![("permissions", json!(["seckill:admin"]))],
        ),
        (
            "Microsoft Entra ID",
            json!({ "iss": "https://login.microsoftonline.com/TENANT_ID/v2.0", "aud": "CLIENT_ID",
                    "sub": "pairwise", "oid": "ann", "scp": "buy seckill:admin" }),
            vec![("roles", json!(["seckill:admin"]))],
        ),
        (
            "Amazon Cognito",
            json!({ "iss": "https://cognito-idp.REGION.amazonaws.com/POOL_ID", "sub": "ann",
                    "token_use": "access", "scope": "openid https://other.example/seckill:admin" }),
            vec![
                ("cognito:groups", json!(["seckill:admin"])),
                ("scope", json!("https://sale.shop.example/seckill:admin")),
            ],
        ),
    ];
    for (service, buyer, grants) in recipes {
        let section = page.split(&format!("### {service}\n")).nth(1).unwrap();
        let block = section.split("```").nth(1).unwrap();
        let mut settings: Vec<_> = block.lines().filter_map(|line| line.split_once('=')).collect();
        settings.extend([("SECKILL_JWKS_URL", &*login.url), ("SECKILL_JWT_SECRET", "")]);
        let api = shop.start_with("api", &settings).await.api();
        let status = async |claims: Value| {
            api.get("/v1/blocked-users").bearer(&key.sign(claims)).await.status
        };
        assert_eq!(status(buyer.clone()).await, 403, "{service}");
        for (claim, value) in grants {
            let mut admin = buyer.clone();
            admin[claim] = value;
            assert_eq!(status(admin).await, 200, "{service}: {claim}");
        }
    }
}
