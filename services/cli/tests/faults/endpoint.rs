//! The shop's webhook, on loopback. It checks each signature by the specification, and it is not reliable:
//! it refuses some calls, leaves a few unanswered, and at times is down altogether.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use base64::{Engine, prelude::BASE64_STANDARD as BASE64};
use hmac::{Hmac, KeyInit, Mac};
use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use serde_json::Value;
use sha2::Sha256;
use tokio::net::TcpListener;

use crate::history::{Delivery, HookCall, fingerprint};
use crate::support::{Shop, Webhook, until};

/// So that an unanswered call does not keep one of the notifier's places for long.
pub const SHORT_TIMEOUT: (&str, &str) = ("SECKILL_WEBHOOK_TIMEOUT_SECONDS", "3");
const REFUSES_ONE_IN: u32 = 100;
const IGNORES_ONE_IN: u32 = 2_000;
/// The specification's libraries refuse a call whose timestamp is further off.
const TOLERANCE_SECONDS: i64 = 300;

pub struct Endpoint {
    webhook: Webhook,
    inbox: Arc<Mutex<Inbox>>,
}

struct Inbox {
    key: Vec<u8>,
    random: StdRng,
    is_down: bool,
    calls: Vec<HookCall>,
    accepted: HashSet<String>,
}

impl Endpoint {
    /// It asks for every type of event, and runs until the test's runtime ends.
    pub async fn start(shop: &Shop, seed: u64) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let webhook = shop.add_webhook(&url, &[]).await;
        let inbox = Arc::new(Mutex::new(Inbox {
            key: BASE64.decode(webhook.secret.trim_start_matches("whsec_")).unwrap(),
            random: StdRng::seed_from_u64(seed),
            is_down: false,
            calls: Vec::new(),
            accepted: HashSet::new(),
        }));
        let routes = Router::new().fallback(receive).with_state(inbox.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { webhook, inbox }
    }

    fn inbox(&self) -> MutexGuard<'_, Inbox> {
        self.inbox.lock().unwrap()
    }

    pub fn set_down(&self, is_down: bool) {
        self.inbox().is_down = is_down;
    }

    pub async fn accepts(&self, events: &[Delivery]) {
        let mut waiting: Vec<&str> = events.iter().map(|event| &*event.event_id).collect();
        until("the webhook has accepted the topic's events", async || {
            let inbox = self.inbox();
            waiting.retain(|id| !inbox.accepted.contains(*id));
            waiting.is_empty()
        })
        .await;
    }

    /// All its calls, once seckill says that it owes none. `published` is when the last event reached Kafka.
    pub async fn last_calls(&self, shop: &Shop, published: Timestamp) -> Vec<HookCall> {
        let path = format!("/v1/webhooks/{}", self.webhook.id);
        until("the notifier has nothing left to send", async || {
            let shown = shop.api().get(&path).by_admin().patiently().await.expect(200).body;
            // A notifier looks at the topics every 2 s, and stores what it saw a second later.
            let is_current = Timestamp::now().duration_since(published).as_secs() >= 4;
            is_current && shown["backlog"] == 0 && shown["retrying"] == 0
        })
        .await;
        std::mem::take(&mut self.inbox().calls)
    }

    /// Accepts that a deleted topic has taken events with it, which the audit would report.
    pub async fn forgive_missed(&self, shop: &Shop) {
        let path = format!("/v1/webhooks/{}/failures", self.webhook.id);
        assert!(shop.api().delete(&path).by_admin().patiently().await.status < 300);
    }
}

async fn receive(
    State(inbox): State<Arc<Mutex<Inbox>>>,
    headers: HeaderMap,
    text: String,
) -> StatusCode {
    let body: Value = serde_json::from_str(&text).unwrap_or_default();
    let status = {
        let inbox = &mut *inbox.lock().unwrap();
        let status = match inbox.is_down {
            true => Some(StatusCode::SERVICE_UNAVAILABLE),
            _ if inbox.random.random_ratio(1, IGNORES_ONE_IN) => None,
            _ if inbox.random.random_ratio(1, REFUSES_ONE_IN) => {
                Some(StatusCode::INTERNAL_SERVER_ERROR)
            }
            _ => Some(StatusCode::NO_CONTENT),
        };
        let kind = body["type"].as_str().unwrap_or_default();
        let call = HookCall {
            event_id: header(&headers, "webhook-id").into(),
            is_sample: kind == "seckill.webhook.test",
            content: fingerprint(kind, &body["data"]),
            time: body["timestamp"].as_str().and_then(|time| time.parse().ok()),
            is_signed: is_signed(&inbox.key, &headers, &text, Timestamp::now()),
            is_accepted: status.is_some_and(|status| status.is_success()),
        };
        inbox.accepted.extend(call.is_accepted.then(|| call.event_id.clone()));
        inbox.calls.push(call);
        status
    };
    match status {
        Some(status) => status,
        None => std::future::pending().await,
    }
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

fn is_signed(key: &[u8], headers: &HeaderMap, body: &str, now: Timestamp) -> bool {
    let [id, time, signatures] =
        ["webhook-id", "webhook-timestamp", "webhook-signature"].map(|name| header(headers, name));
    let mac = Hmac::<Sha256>::new_from_slice(key).unwrap();
    let mac = mac.chain_update(format!("{id}.{time}.{body}")).finalize().into_bytes();
    let expected = format!("v1,{}", BASE64.encode(mac));
    time.parse().is_ok_and(|time: i64| (time - now.as_second()).abs() <= TOLERANCE_SECONDS)
        && signatures.split(' ').any(|signature| signature == expected)
}

#[test]
fn only_a_fresh_signature_of_that_very_body_is_good() {
    let key = BASE64.decode("C2FVsBQIhrscChlQIMV+b5sSYspob7oD").unwrap();
    let body = r#"{"email":"test@example.com","username":"test_user"}"#;
    let headers = [
        ("webhook-id", "msg_27UH4WbU6Z5A5EzD8u03UvzRbpk"),
        ("webhook-timestamp", "1649367553"),
        ("webhook-signature", "v1,tZ1I4/hDygAJgO5TYxiSd6Sd0kDW6hPenDe+bTa3Kkw="),
    ];
    let headers = headers.map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap()));
    let headers = HeaderMap::from_iter(headers);
    let after = |seconds: i64| Timestamp::from_second(1_649_367_553 + seconds).unwrap();
    assert!(is_signed(&key, &headers, body, after(1)));
    assert!(!is_signed(&key, &headers, body, after(600)));
    assert!(!is_signed(&key[1..], &headers, body, after(1)));
    assert!(!is_signed(&key, &headers, &body.replace("user", "boss"), after(1)));
}
