//! Calls to the REST api. A person is waiting, so nothing is repeated here: the page offers that.

use std::time::Duration;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{Method, RequestBuilder, StatusCode, header};
use seckill_client::{Answer, Client, Page};
use seckill_domain::{OrderId, TraceContext, UserId, VoucherId, published};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{
    locale::Language,
    shapes::{Till, UserRecord},
    trouble::{Refusal, Trouble},
};

const DOWNLOAD_TIMEOUT: Duration = Duration::from_secs(3_600);

#[derive(Clone)]
pub(crate) struct Api {
    pub client: Client,
    language: Language,
    trace: TraceContext,
}

#[must_use]
pub(crate) struct Call(RequestBuilder);

impl Api {
    pub(crate) fn new(client: Client, language: Language, trace: TraceContext) -> Self {
        Self { client, language, trace }
    }

    /// `path` is what follows `/v1/`.
    pub(crate) fn call(&self, method: Method, path: &str) -> Call {
        let call = Call(self.client.request(method, &format!("/v1/{path}")));
        call.header(header::ACCEPT_LANGUAGE.as_str(), self.language.tag())
            .header("traceparent", &self.trace.parent)
    }

    pub(crate) fn get(&self, path: &str) -> Call {
        self.call(Method::GET, path)
    }

    pub(crate) fn post(&self, path: &str) -> Call {
        self.call(Method::POST, path)
    }

    pub(crate) fn patch(&self, path: &str) -> Call {
        self.call(Method::PATCH, path)
    }

    pub(crate) fn delete(&self, path: &str) -> Call {
        self.call(Method::DELETE, path)
    }

    pub(crate) async fn voucher(&self, id: &VoucherId) -> Result<published::Voucher, Trouble> {
        self.get(&format!("vouchers/{id}")).read().await
    }

    pub(crate) async fn order(&self, id: OrderId) -> Result<published::Order, Trouble> {
        self.get(&format!("orders/{id}")).read().await
    }

    /// The newest first.
    pub(crate) async fn latest_vouchers(
        &self,
        most: usize,
    ) -> Result<Vec<published::Voucher>, Trouble> {
        let call =
            self.get("vouchers").query(&[("sort", "-created_at"), ("limit", &most.to_string())]);
        Ok(call.read::<Page<_>>().await?.items)
    }

    pub(crate) async fn tills(&self) -> Result<Vec<Till>, Trouble> {
        let (mut tills, mut cursor) = (Vec::new(), Some(String::new()));
        while let Some(after) = cursor {
            let page: Page<Till> =
                self.get("tills").query(&[("limit", "1000"), ("cursor", &after)]).read().await?;
            tills.extend(page.items);
            cursor = page.next_cursor;
        }
        Ok(tills)
    }

    pub(crate) async fn record(&self, user: &UserId) -> Result<UserRecord, Trouble> {
        self.get(&format!("users/{}", segment(user))).read().await
    }
}

/// A user's id as a part of a path.
pub(crate) fn segment(user: &UserId) -> String {
    utf8_percent_encode(user.as_str(), NON_ALPHANUMERIC).to_string()
}

impl Call {
    /// Empty values are left out, here and in a header.
    pub(crate) fn query(self, pairs: &[(&str, &str)]) -> Self {
        Self(self.0.query(&pairs.iter().filter(|(_, value)| !value.is_empty()).collect::<Vec<_>>()))
    }

    pub(crate) fn header(self, name: &str, value: &str) -> Self {
        if value.is_empty() { self } else { Self(self.0.header(name, value)) }
    }

    pub(crate) fn json(self, body: Value) -> Self {
        Self(self.0.json(&body))
    }

    /// A successful answer.
    pub(crate) async fn send(self) -> Result<Answer, Trouble> {
        let response = self.0.send().await.map_err(away)?;
        judge(Answer::of(response).await.map_err(away)?)
    }

    pub(crate) async fn read<T: DeserializeOwned>(self) -> Result<T, Trouble> {
        shaped(&self.send().await?.body)
    }

    /// A successful answer whose body is still to come.
    pub(crate) async fn open(self) -> Result<reqwest::Response, Trouble> {
        let response = self.0.timeout(DOWNLOAD_TIMEOUT).send().await.map_err(away)?;
        if response.status().is_success() {
            return Ok(response);
        }
        judge(Answer::of(response).await.map_err(away)?).and(Err(Trouble::Broken))
    }
}

pub(crate) fn shaped<T: DeserializeOwned>(body: &Value) -> Result<T, Trouble> {
    // The parser's message would quote the answer, which may hold a code or a person's id.
    T::deserialize(body).map_err(|_| {
        let expected = std::any::type_name::<T>();
        tracing::error!(expected, "the console cannot read the api's answer; check SECKILL_URL");
        Trouble::Broken
    })
}

fn away(error: reqwest::Error) -> Trouble {
    let error = seckill_telemetry::chain(&error.without_url());
    tracing::warn!(error, "the console cannot reach the api");
    Trouble::Away
}

fn judge(answer: Answer) -> Result<Answer, Trouble> {
    match answer.status {
        status if status.is_success() => Ok(answer),
        status if status.is_server_error() => Err(Trouble::Away),
        StatusCode::UNAUTHORIZED => Err(Trouble::SignedOut),
        _ => Err(Trouble::Refused(Box::new(shaped::<Refusal>(&answer.body)?))),
    }
}
