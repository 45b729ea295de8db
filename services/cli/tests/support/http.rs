//! Calls to the REST API: `api.post(path).by("ann").json(&body).await.expect(202)`.

use std::net::SocketAddr;

use futures_util::future::BoxFuture;
use reqwest::header::HeaderMap;
use reqwest::{Client, Method, RequestBuilder};
use serde_json::{Value, json};

use super::wait::PATIENCE;
use super::{Shop, eventually, token};

#[derive(Clone)]
pub struct Api {
    client: Client,
    pub address: SocketAddr,
}

impl Api {
    pub fn new(client: Client, address: SocketAddr) -> Self {
        Self { client, address }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    pub fn call(&self, method: Method, path: &str) -> Call {
        Call(self.client.request(method, self.url() + path).timeout(PATIENCE))
    }

    pub fn get(&self, path: &str) -> Call {
        self.call(Method::GET, path)
    }

    pub fn post(&self, path: &str) -> Call {
        self.call(Method::POST, path)
    }

    pub fn patch(&self, path: &str) -> Call {
        self.call(Method::PATCH, path)
    }

    pub fn put(&self, path: &str) -> Call {
        self.call(Method::PUT, path)
    }

    pub fn delete(&self, path: &str) -> Call {
        self.call(Method::DELETE, path)
    }

    /// `step` is `pay`, `cancel` or `refund`.
    pub fn step(&self, order: &str, step: &str) -> Call {
        self.post(&format!("/v1/orders/{order}/{step}"))
    }

    pub fn pay(&self, order: &str, reference: &str) -> Call {
        self.step(order, "pay").by_cashier().json(&json!({ "payment_reference": reference }))
    }

    pub fn edit(&self, voucher: &str, fields: Value) -> Call {
        self.patch(&format!("/v1/vouchers/{voucher}")).by_admin().json(&fields)
    }

    pub fn buy(&self, voucher: &str, user: &str) -> Call {
        self.post(&format!("/v1/vouchers/{voucher}/orders")).by(user)
    }
}

/// A request that is sent when awaited.
#[must_use]
pub struct Call(pub RequestBuilder);

impl Call {
    /// As a buyer.
    pub fn by(self, user: &str) -> Self {
        self.bearer(&token(user, ""))
    }

    pub fn by_admin(self) -> Self {
        self.bearer(&token("the-admin", "seckill:admin"))
    }

    /// As the shop's payment service.
    pub fn by_cashier(self) -> Self {
        self.bearer(&token("the-cashier", "seckill:pay"))
    }

    pub fn bearer(self, token: &str) -> Self {
        Self(self.0.bearer_auth(token))
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self(self.0.header(name, value))
    }

    pub fn json(self, body: &Value) -> Self {
        Self(self.0.json(body))
    }

    /// Raw bytes, with no content type.
    pub fn body(self, bytes: impl Into<Vec<u8>>) -> Self {
        Self(self.0.body(bytes.into()))
    }

    /// For when getting no answer is a possible outcome.
    pub async fn try_send(self) -> reqwest::Result<Answer> {
        let response = self.0.send().await?;
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = response.text().await?;
        Ok(Answer { status, headers, body: serde_json::from_str(&text).unwrap_or_default(), text })
    }

    /// Repeats the request while it is answered 503, as the contract tells clients to.
    pub async fn patiently(self) -> Answer {
        eventually("an answer other than 503 comes", async || {
            Some(Self(self.0.try_clone().unwrap()).await).filter(|answer| answer.status != 503)
        })
        .await
    }
}

impl IntoFuture for Call {
    type Output = Answer;
    type IntoFuture = BoxFuture<'static, Answer>;

    fn into_future(self) -> Self::IntoFuture {
        Box::pin(async { self.try_send().await.expect("the request got no answer") })
    }
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    /// `null` unless the text is JSON.
    pub body: Value,
    pub text: String,
}

impl Answer {
    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "unexpected status with {}", self.text);
        self
    }

    /// Asserts a problem+json with this status and `code`.
    #[track_caller]
    pub fn expect_problem(self, status: u16, code: &str) -> Self {
        assert_eq!((self.status, self.kind()), (status, code), "unexpected answer {}", self.text);
        assert_eq!(self.header("content-type"), "application/problem+json");
        assert_eq!(self.body["status"], status);
        self
    }

    /// The problem's `code`, or `accepted` for any success.
    pub fn kind(&self) -> &str {
        if self.status < 300 {
            "accepted"
        } else {
            self.body["code"].as_str().unwrap_or("not a problem")
        }
    }

    /// A string field of the body.
    #[track_caller]
    pub fn field(&self, name: &str) -> String {
        let Some(value) = self.body[name].as_str() else {
            panic!("no string {name:?} in {}", self.text)
        };
        value.to_owned()
    }

    #[track_caller]
    pub fn header(&self, name: &str) -> &str {
        let Some(value) = self.headers.get(name) else {
            panic!("no header {name:?} in {:?}", self.headers)
        };
        value.to_str().unwrap()
    }
}

/// The everyday calls, made on the shop's oldest running api.
impl Shop {
    /// Creates a voucher that is on sale at once, and returns its id.
    pub async fn create_voucher(&self, total: u64) -> String {
        self.create_voucher_with(json!({ "total": total })).await
    }

    /// The name may be left out of `fields`.
    pub async fn create_voucher_with(&self, mut fields: Value) -> String {
        fields.as_object_mut().unwrap().entry("name").or_insert("Half price".into());
        self.api()
            .post("/v1/vouchers")
            .by_admin()
            .json(&fields)
            .patiently()
            .await
            .expect(201)
            .field("id")
    }

    pub async fn voucher(&self, id: &str) -> Value {
        self.api().get(&format!("/v1/vouchers/{id}")).await.expect(200).body
    }

    pub fn buy(&self, voucher: &str, user: &str) -> Call {
        self.api().buy(voucher, user)
    }

    /// Buys, waits until the order is confirmed, and returns its id.
    pub async fn confirmed_order(&self, voucher: &str, user: &str) -> String {
        let id = self.buy(voucher, user).await.expect(202).field("id");
        self.order_becomes(&id, "confirmed").await;
        id
    }

    pub async fn order(&self, id: &str) -> Value {
        self.api().get(&format!("/v1/orders/{id}")).by_admin().await.expect(200).body
    }

    pub async fn order_becomes(&self, id: &str, status: &str) -> Value {
        let check = async || Some(self.order(id).await).filter(|order| order["status"] == status);
        eventually(&format!("order {id} is {status}"), check).await
    }
}
