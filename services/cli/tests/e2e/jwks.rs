//! Tokens of an identity provider, checked with the keys that it publishes.

use jsonwebtoken::{Algorithm, EncodingKey};
use serde_json::json;

use crate::{
    front::login_service::{Key, LoginService},
    support::Shop,
};

#[tokio::test]
async fn keys_are_fetched_rotated_and_kept_through_an_outage() {
    let (old, kept, new) = (Key::rsa("old"), Key::elliptic("kept"), Key::rsa("new"));
    let unknown_kind = json!({ "kty": "future" });
    let login = LoginService::publishing(json!([old.public(), unknown_kind, kept.public()])).await;

    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &[("SECKILL_JWKS_URL", &login.url)]).await.api();
    let status = async |key: &Key| {
        api.get("/v1/orders").bearer(&key.sign(json!({ "sub": "ann" }))).await.status
    };
    assert_eq!([status(&old).await, status(&kept).await, status(&new).await], [200, 200, 401]);
    api.get("/v1/orders").by("ann").await.expect(200);

    let public_as_secret = EncodingKey::from_secret(old.public().to_string().as_bytes()).unwrap();
    assert_eq!(status(&Key("old", Algorithm::HS256, public_as_secret)).await, 401);
    assert_eq!(status(&Key::elliptic("kept")).await, 401);

    login.publish(json!([kept.public(), new.public()]));
    assert_eq!([status(&new).await, status(&old).await], [200, 401]);

    login.go_down();
    assert_eq!([status(&old).await, status(&new).await], [503, 200]);
    assert!(!shop.logs().contains("hunter2"));
}
