//! Tokens signed the way a shop's login service would, without the product's own code.

use jsonwebtoken::{EncodingKey, Header};
use serde_json::{Value, json};

pub const SECRET: &str = "a-secret-for-the-end-to-end-tests-only";

/// A token that is good for an hour. `scope` is a space-separated list, empty for a plain buyer.
pub fn token(user: &str, scope: &str) -> String {
    let mut claims = json!({ "sub": user, "exp": jiff::Timestamp::now().as_second() + 3600 });
    if !scope.is_empty() {
        claims["scope"] = scope.into();
    }
    sign(&claims, SECRET)
}

/// Signs any claims with HS256.
pub fn sign(claims: &Value, secret: &str) -> String {
    jsonwebtoken::encode(
        &Header::default(),
        claims,
        &EncodingKey::from_secret(secret.as_bytes()).unwrap(),
    )
    .unwrap()
}
