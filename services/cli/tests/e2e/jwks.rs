//! Tokens of an identity provider, checked with the keys that it publishes.

use jsonwebtoken::{Algorithm, EncodingKey};
use serde_json::json;

use crate::{
    front::login_service::{ISSUER, Key, LoginService, for_an_hour},
    support::{SECRET, Shop, sign, until},
};

#[tokio::test]
async fn keys_are_fetched_rotated_and_kept_through_an_outage() {
    let (old, kept, new) = (Key::rsa("old"), Key::elliptic("kept"), Key::rsa("new"));
    let unknown_kind = json!({ "kty": "future" });
    let login = LoginService::publishing(json!([old.public(), unknown_kind, kept.public()])).await;

    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &login.settings()).await.api();
    let status = async |key: &Key| {
        api.get("/v1/orders").bearer(&key.sign(json!({ "sub": "ann" }))).await.status
    };
    assert_eq!([status(&old).await, status(&kept).await, status(&new).await], [200, 200, 401]);
    let by_secret = sign(&for_an_hour(json!({ "sub": "ann", "iss": ISSUER })), SECRET);
    api.get("/v1/orders").bearer(&by_secret).await.expect(200);

    let public_as_secret = EncodingKey::from_secret(old.public().to_string().as_bytes()).unwrap();
    assert_eq!(status(&Key("old", Algorithm::HS256, public_as_secret)).await, 401);
    assert_eq!(status(&Key::elliptic("kept")).await, 401);

    login.publish(json!([kept.public(), new.public()]));
    assert_eq!([status(&new).await, status(&old).await], [200, 401]);

    login.go_down();
    assert_eq!([status(&old).await, status(&new).await], [503, 200]);
    assert!(!shop.logs().contains("hunter2"));
}

#[tokio::test]
async fn a_token_that_was_accepted_is_refused_once_it_has_expired_or_its_key_is_gone() {
    let (old, new) = (Key::elliptic("old"), Key::elliptic("new"));
    let login = LoginService::publishing(json!([old.public()])).await;
    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &login.settings()).await.api();
    let status = async |token: &str| api.get("/v1/orders").bearer(token).await.status;

    let lasting = old.sign(json!({ "sub": "ann" }));
    assert_eq!([status(&lasting).await, status(&lasting).await], [200, 200]);
    let (signed, _) = lasting.rsplit_once('.').unwrap();
    assert_eq!(status(&format!("{signed}.{}", "A".repeat(86))).await, 401);

    let soon = jiff::Timestamp::now().as_second() + 1;
    let brief = old.sign_exactly(&json!({ "sub": "bob", "exp": soon }));
    assert_eq!(status(&brief).await, 200);
    until("the token has expired", async || status(&brief).await == 401).await;

    login.publish(json!([new.public()]));
    assert_eq!(status(&new.sign(json!({ "sub": "ann" }))).await, 200);
    assert_eq!(status(&lasting).await, 401);
}

#[tokio::test]
async fn keys_without_an_issuer_are_refused() {
    let login = LoginService::publishing(json!([Key::elliptic("key").public()])).await;
    let shop = Shop::migrated().await;
    let refusal = shop.run_with(&["api"], &[("SECKILL_JWKS_URL", &login.url)]).await;
    refusal.expect_code(2).expect_text("SECKILL_JWKS_URL needs SECKILL_JWT_ISSUER");
}
