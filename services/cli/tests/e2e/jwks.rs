//! Tokens of an identity provider, checked with the keys that it publishes.

use std::sync::{Arc, Mutex};

use axum::{Json, Router, http::StatusCode, routing::get};
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use serde_json::{Value, json};

use crate::support::Shop;

struct Key(&'static str, Algorithm, EncodingKey);

impl Key {
    fn rsa(id: &'static str) -> Self {
        let pkcs8 = rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap().serialize_der();
        // The PKCS#1 key follows a header of fixed length.
        Self(id, Algorithm::RS256, EncodingKey::from_rsa_der(&pkcs8[26..]))
    }

    fn elliptic(id: &'static str) -> Self {
        let pkcs8 =
            rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap().serialize_der();
        Self(id, Algorithm::ES256, EncodingKey::from_ec_der(&pkcs8))
    }

    fn public(&self) -> Value {
        let mut key = Jwk::from_encoding_key(&self.2, self.1).unwrap();
        key.common.key_id = Some(self.0.into());
        json!(key)
    }

    fn token(&self) -> String {
        let header = Header { kid: Some(self.0.into()), ..Header::new(self.1) };
        let claims = json!({ "sub": "ann", "exp": jiff::Timestamp::now().as_second() + 600 });
        jsonwebtoken::encode(&header, &claims, &self.2).unwrap()
    }
}

#[tokio::test]
async fn keys_are_fetched_rotated_and_kept_through_an_outage() {
    let (old, kept, new) = (Key::rsa("old"), Key::elliptic("kept"), Key::rsa("new"));
    let unknown_kind = json!({ "kty": "future" });
    let published = Arc::new(Mutex::new(Some(json!([old.public(), unknown_kind, kept.public()]))));
    let shared = published.clone();
    let provider = Router::new().fallback(get(async move || {
        let keys = shared.lock().unwrap().clone();
        keys.map(|keys| Json(json!({ "keys": keys }))).ok_or(StatusCode::BAD_GATEWAY)
    }));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/keys?token=hunter2", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, provider).into_future());

    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &[("SECKILL_JWKS_URL", &url)]).await.api();
    let status = async |key: &Key| api.get("/v1/orders").bearer(&key.token()).await.status;
    assert_eq!([status(&old).await, status(&kept).await, status(&new).await], [200, 200, 401]);
    api.get("/v1/orders").by("ann").await.expect(200);

    let public_as_secret = EncodingKey::from_secret(old.public().to_string().as_bytes()).unwrap();
    assert_eq!(status(&Key("old", Algorithm::HS256, public_as_secret)).await, 401);
    assert_eq!(status(&Key::elliptic("kept")).await, 401);

    *published.lock().unwrap() = Some(json!([kept.public(), new.public()]));
    assert_eq!([status(&new).await, status(&old).await], [200, 401]);

    *published.lock().unwrap() = None;
    assert_eq!([status(&old).await, status(&new).await], [503, 200]);
    assert!(!shop.logs().contains("hunter2"));
}
