//! Mutated claims of tokens, and mutated values of the header `Seckill-Identity`.

use axum::http::{HeaderMap, HeaderValue};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use seckill_fuzz::{bytes, texts};
use serde_json::Value;

use super::{
    Login,
    claims::{Layout, Object},
    identity::{from_header, values},
};

#[test]
fn the_identity_header_loses_no_pair_and_reads_back() {
    let read = |line: &[u8]| {
        let mut headers = HeaderMap::new();
        headers.insert("seckill-identity", HeaderValue::from_bytes(line).ok()?);
        from_header(&headers).ok()
    };
    bytes(
        &["phone_number=%2B4915100000", "email=a%40b.example&email_verified=true&name=王"],
        |line| {
            let Some(claims) = read(line) else { return false };
            let pairs = line.split(|byte| *byte == b'&').filter(|pair| !pair.is_empty());
            assert_eq!(claims.len(), pairs.count());
            let encode = |text: &str| utf8_percent_encode(text, NON_ALPHANUMERIC).to_string();
            let again =
                claims.iter().map(|(name, value)| format!("{}={}&", encode(name), encode(value)));
            assert_eq!(read(again.collect::<String>().as_bytes()), Some(claims));
            true
        },
    );
}

#[test]
fn a_person_is_known_only_by_the_claims_own_value_and_never_by_one_that_is_denied() {
    let samples = [
        r#"{"email": "a@b.example", "email_verified": true, "email_verifies": false}"#,
        r#"{"email": 4915100000, "name": "Ann", "email_verified_": "false"}"#,
    ];
    texts(&samples, |text| {
        let Some(value) = values(text, &["email".into()]).remove(0) else { return false };
        let Ok(token) = serde_json::from_str::<Value>(text) else { return false };
        assert!(token["email"] == value || token["email"].is_number() && text.contains(&value));
        assert!(token["email_verified"] != false && token["email_verified"] != "false");
        true
    });
}

#[test]
fn a_power_comes_only_from_a_whole_scope_in_a_claim_that_is_named() {
    let scopes = ["scope", "realm.roles"].map(|name| name.parse().unwrap()).into();
    let layout = Layout { user: "sub".parse().unwrap(), scopes, scope_prefix: None };
    let samples = [
        r#"{"sub": "ann", "exp": 1798200678, "scope": "openid seckill:admin"}"#,
        r#"{"sub": 17, "realm": {"roles": ["not seckill:admin", "seckill:admins"]}}"#,
        r#"{"sub": "seckill:admin", "realm.roles": ["a"], "scopes": "seckill:admin"}"#,
    ];
    texts(&samples, |text| {
        let Ok(object) = serde_json::from_str::<Object<'_>>(text) else { return false };
        let Ok(claims) = layout.read(&object, Login::Customers) else { return false };
        let Ok(token) = serde_json::from_str::<Value>(text) else { return false };
        let grants = |claim: &Value| match claim {
            Value::String(all) => all.split_whitespace().any(|one| one == "seckill:admin"),
            Value::Array(all) => all.contains(&"seckill:admin".into()),
            _ => false,
        };
        let roles = Some(&token["realm.roles"]).filter(|roles| !roles.is_null());
        let is_admin = grants(&token["scope"]) || grants(roles.unwrap_or(&token["realm"]["roles"]));
        assert_eq!(claims.account.scopes.has("seckill:admin"), is_admin);
        assert!(token["sub"] == claims.account.user.as_str() || token["sub"].is_number());
        true
    });
}
