//! A shop's endpoint on loopback, which keeps what it is sent and answers as its test says.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;

use super::{Api, Call, Shop, eventually, until};

/// The setting that lets webhooks reach a [`Receiver`].
pub const ALLOW_LOOPBACK: (&str, &str) = ("SECKILL_WEBHOOK_ALLOW", "127.0.0.1/32");

#[derive(Clone, Debug)]
pub struct Delivery {
    pub headers: HeaderMap,
    pub text: String,
    pub body: Value,
    pub at: Instant,
    pub is_accepted: bool,
}

impl Delivery {
    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub fn id(&self) -> String {
        self.header("webhook-id").to_owned()
    }
}

/// `None` never answers.
type Behaviour = Box<dyn FnMut(&Value) -> Option<Response> + Send>;
type Shared = Arc<Mutex<(Behaviour, Vec<Delivery>)>>;

/// It runs until the test's runtime ends.
pub struct Receiver {
    pub url: String,
    shared: Shared,
}

impl Receiver {
    /// One that accepts everything.
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/hook", listener.local_addr().unwrap());
        let shared: Shared = Arc::new(Mutex::new((Box::new(|_| None), Vec::new())));
        let routes = Router::new().fallback(receive).with_state(shared.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        let receiver = Self { url, shared };
        receiver.answers(|_| 204);
        receiver
    }

    /// From now on, with the status that `status` gives for the body.
    pub fn answers(&self, mut status: impl FnMut(&Value) -> u16 + Send + 'static) {
        self.behaves(move |body| Some(StatusCode::from_u16(status(body)).unwrap().into_response()));
    }

    pub fn behaves(&self, behaviour: impl FnMut(&Value) -> Option<Response> + Send + 'static) {
        self.shared.lock().unwrap().0 = Box::new(behaviour);
    }

    pub fn calls(&self) -> Vec<Delivery> {
        self.shared.lock().unwrap().1.clone()
    }

    pub fn call_count(&self) -> usize {
        self.shared.lock().unwrap().1.len()
    }

    /// The ids of the events that it has accepted. A sample is no event.
    pub fn accepted(&self) -> BTreeSet<String> {
        let calls = &self.shared.lock().unwrap().1;
        let events = calls.iter().filter(|call| call.body["type"] != "seckill.webhook.test");
        events.filter(|call| call.is_accepted).map(Delivery::id).collect()
    }

    pub async fn is_called(&self, times: usize) -> Vec<Delivery> {
        until(&format!("{times} calls have come"), async || self.call_count() >= times).await;
        self.calls()
    }

    pub async fn accepts(&self, events: usize) -> BTreeSet<String> {
        self.is_called(events).await;
        let all = async || Some(self.accepted()).filter(|ids| ids.len() >= events);
        eventually(&format!("{events} events are accepted"), all).await
    }
}

async fn receive(State(shared): State<Shared>, headers: HeaderMap, text: String) -> Response {
    let answer = {
        let (behaviour, calls) = &mut *shared.lock().unwrap();
        let body = serde_json::from_str(&text).unwrap_or_default();
        let answer = behaviour(&body);
        let is_accepted = answer.as_ref().is_some_and(|answer| answer.status().is_success());
        calls.push(Delivery { headers, text, body, at: Instant::now(), is_accepted });
        answer
    };
    match answer {
        Some(answer) => answer,
        None => std::future::pending().await,
    }
}

/// A saved endpoint, as an admin calls it.
pub struct Webhook {
    api: Api,
    pub id: String,
    pub secret: String,
}

impl Shop {
    /// `types` are without their `seckill.`, and none means all.
    pub async fn add_webhook(&self, url: &str, types: &[&str]) -> Webhook {
        let types: Vec<_> = types.iter().map(|kind| format!("seckill.{kind}")).collect();
        let body = json!({ "url": url, "types": Some(types).filter(|types| !types.is_empty()) });
        let answer = self.api().post("/v1/webhooks").by_admin().json(&body).await.expect(201);
        Webhook { api: self.api(), id: answer.field("id"), secret: answer.field("secret") }
    }
}

impl Webhook {
    /// `rest` follows its path, as in `/rotate`.
    pub fn call(&self, method: &str, rest: &str) -> Call {
        let path = format!("/v1/webhooks/{}{rest}", self.id);
        self.api.call(method.parse().unwrap(), &path).by_admin()
    }

    pub async fn read(&self) -> Value {
        self.call("GET", "").patiently().await.expect(200).body
    }

    pub async fn edit(&self, fields: Value) -> Value {
        self.call("PATCH", "").json(&fields).await.expect(200).body
    }

    /// Waits until it has these values.
    pub async fn shows(&self, fields: Value) -> Value {
        let has_all = |shown: &Value| {
            fields.as_object().unwrap().iter().all(|(name, value)| shown[name] == *value)
        };
        let check = async || Some(self.read().await).filter(has_all);
        eventually(&format!("the webhook shows {fields}"), check).await
    }

    pub async fn fails_with(&self, text: &str) {
        until(&format!("the webhook's last error has {text:?}"), async || {
            self.read().await["last_error"].as_str().is_some_and(|error| error.contains(text))
        })
        .await;
    }

    pub async fn failures(&self) -> Vec<Value> {
        let page = self.call("GET", "/failures?limit=1000").await.expect(200).body;
        page["items"].as_array().unwrap().clone()
    }
}
