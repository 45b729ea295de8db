//! A login service's signing keys, and the address where it publishes them.

use std::sync::{Arc, Mutex};

use axum::{
    Json, Router,
    http::{HeaderMap, StatusCode, header},
    routing::get,
};
use jsonwebtoken::{Algorithm, EncodingKey, Header, jwk::Jwk};
use serde_json::{Value, json};

/// The `iss` of a token whose claims name none.
pub const ISSUER: &str = "login";

pub struct Key(pub &'static str, pub Algorithm, pub EncodingKey);

impl Key {
    pub fn rsa(id: &'static str) -> Self {
        let pkcs8 = rcgen::KeyPair::generate_for(&rcgen::PKCS_RSA_SHA256).unwrap().serialize_der();
        // The PKCS#1 key follows a header of fixed length.
        Self(id, Algorithm::RS256, EncodingKey::from_rsa_der(&pkcs8[26..]))
    }

    pub fn elliptic(id: &'static str) -> Self {
        let pkcs8 =
            rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap().serialize_der();
        Self(id, Algorithm::ES256, EncodingKey::from_ec_der(&pkcs8))
    }

    pub fn public(&self) -> Value {
        let mut key = Jwk::from_encoding_key(&self.2, self.1).unwrap();
        key.common.key_id = Some(self.0.into());
        json!(key)
    }

    /// A token with these claims that is good for an hour.
    pub fn sign(&self, claims: Value) -> String {
        self.sign_exactly(&for_an_hour(claims))
    }

    pub fn sign_exactly(&self, claims: &Value) -> String {
        let mut claims = claims.clone();
        claims.as_object_mut().unwrap().entry("iss").or_insert(ISSUER.into());
        let header = Header { kid: Some(self.0.into()), ..Header::new(self.1) };
        jsonwebtoken::encode(&header, &claims, &self.2).unwrap()
    }
}

pub fn for_an_hour(mut claims: Value) -> Value {
    claims["exp"] = (jiff::Timestamp::now().as_second() + 3_600).into();
    claims
}

/// It runs until the test's runtime ends.
pub struct LoginService {
    /// It has a credential, `hunter2`, which no log may show.
    pub url: String,
    keys: Arc<Mutex<Option<Value>>>,
}

impl LoginService {
    /// Like a service behind a firewall, it turns away a caller that does not say who it is.
    pub async fn publishing(keys: Value) -> Self {
        let keys = Arc::new(Mutex::new(Some(keys)));
        let shared = keys.clone();
        let routes = Router::new().fallback(get(async move |headers: HeaderMap| {
            let agent = headers.get(header::USER_AGENT);
            if !agent.is_some_and(|agent| agent.as_bytes().starts_with(b"seckill/")) {
                return Err(StatusCode::FORBIDDEN);
            }
            let keys = shared.lock().unwrap().clone();
            keys.map(|keys| Json(json!({ "keys": keys }))).ok_or(StatusCode::BAD_GATEWAY)
        }));
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/keys?token=hunter2", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, keys }
    }

    /// What an api needs to take its tokens.
    pub fn settings(&self) -> [(&str, &str); 2] {
        [("SECKILL_JWKS_URL", &self.url), ("SECKILL_JWT_ISSUER", ISSUER)]
    }

    pub fn publish(&self, keys: Value) {
        *self.keys.lock().unwrap() = Some(keys);
    }

    pub fn go_down(&self) {
        *self.keys.lock().unwrap() = None;
    }
}
