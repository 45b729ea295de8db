//! A small OpenID Connect provider. `scripts/login-check` signs in at a real Keycloak.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use axum::{
    Json, Router,
    extract::{Query, State},
    http::StatusCode,
    response::{Html, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use base64::{Engine, prelude::BASE64_URL_SAFE_NO_PAD};
use reqwest::Url;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::support::{SECRET, sign};

type Fields = HashMap<String, String>;
type Shared = State<Arc<Mutex<Records>>>;

#[derive(Default)]
pub struct Records {
    /// The query of the latest request to sign in.
    asked: Fields,
    /// The user of each code and of each refresh token. Either works once.
    pub grants: HashMap<String, String>,
    pub issued: Vec<String>,
    pub sign_outs: usize,
}

/// It runs until the test's runtime ends, and by another name than the console, so that it is another site.
pub struct Issuer {
    pub url: String,
    pub records: Arc<Mutex<Records>>,
}

impl Issuer {
    pub async fn start() -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, records) =
            (format!("http://localhost:{}", listener.local_addr().unwrap().port()), Arc::default());
        let addresses = json!({
            "issuer": url, "authorization_endpoint": format!("{url}/authorize"), "token_endpoint": format!("{url}/token"),
            "revocation_endpoint": format!("{url}/revoke"), "end_session_endpoint": format!("{url}/end"),
        });
        let routes = Router::new()
            .route("/.well-known/openid-configuration", get(async move || Json(addresses)))
            .route("/authorize", get(authorize))
            .route("/as", get(approve))
            .route("/token", post(token))
            .route(
                "/revoke",
                post(async |State(records): Shared, body: String| {
                    drop(records.lock().unwrap().grants.remove(&fields(&body)["token"]))
                }),
            )
            .route("/end", get(end));
        tokio::spawn(axum::serve(listener, routes.with_state(Arc::clone(&records))).into_future());
        Self { url, records }
    }

    pub fn settings(&self) -> [(&str, &str); 2] {
        [("SECKILL_CONSOLE_ISSUER", &self.url), ("SECKILL_CONSOLE_CLIENT_ID", "console")]
    }
}

fn fields(body: &str) -> Fields {
    Url::parse(&format!("http://form?{body}")).unwrap().query_pairs().into_owned().collect()
}

async fn authorize(State(records): Shared, Query(asked): Query<Fields>) -> Html<String> {
    assert_eq!(
        [&asked["response_type"], &asked["code_challenge_method"], &asked["scope"]],
        ["code", "S256", "openid profile"]
    );
    records.lock().unwrap().asked = asked;
    Html(
        ["mei", "ann", "nobody"]
            .map(|user| format!("<a href='as?user={user}'>As {user}</a> "))
            .concat(),
    )
}

async fn approve(State(records): Shared, Query(chosen): Query<Fields>) -> Redirect {
    let (mut records, code) = (records.lock().unwrap(), rand::random::<u64>().to_string());
    records.grants.insert(code.clone(), chosen["user"].clone());
    let outcome =
        if chosen["user"] == "nobody" { ("error", "access_denied") } else { ("code", &*code) };
    let back = Url::parse_with_params(
        &records.asked["redirect_uri"],
        [outcome, ("state", &records.asked["state"])],
    );
    Redirect::to(back.unwrap().as_str())
}

async fn token(State(records): Shared, body: String) -> Response {
    let (mut records, given) = (records.lock().unwrap(), fields(&body));
    if given["grant_type"] == "authorization_code" {
        assert_eq!(
            BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(&given["code_verifier"])),
            records.asked["code_challenge"]
        );
        assert_eq!(given["redirect_uri"], records.asked["redirect_uri"]);
    }
    let Some(user) =
        records.grants.remove(given.get("code").or(given.get("refresh_token")).unwrap())
    else {
        return (StatusCode::BAD_REQUEST, Json(json!({ "error": "invalid_grant" })))
            .into_response();
    };
    // It is larger than one cookie, and the console has to renew it for each page.
    let (scope, exp) = (
        if user == "mei" { "seckill:admin" } else { "" },
        jiff::Timestamp::now().as_second() + 600,
    );
    let access = sign(
        &json!({ "sub": user, "scope": scope, "exp": exp, "groups": "g".repeat(5_000) }),
        SECRET,
    );
    let refresh = format!("refresh-{}", rand::random::<u64>());
    records.grants.insert(refresh.clone(), user.clone());
    records.issued.extend([access.clone(), refresh.clone()]);
    let id =
        sign(&json!({ "sub": user, "preferred_username": format!("{user}@shop.example") }), SECRET);
    Json(json!({ "access_token": access, "token_type": "Bearer", "expires_in": 1, "refresh_token": refresh, "id_token": id })).into_response()
}

async fn end(State(records): Shared, Query(asked): Query<Fields>) -> Redirect {
    records.lock().unwrap().sign_outs += 1;
    Redirect::to(&asked["post_logout_redirect_uri"])
}
