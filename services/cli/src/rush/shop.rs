//! The rehearsal's side of the REST API: it opens a voucher, buys it as a careful client would, and
//! ends its sale.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use reqwest::{Client, RequestBuilder};
use seckill_api::Signer;
use serde::Deserialize;
use serde_json::{Value, json};

const TOKEN_LIFE: Duration = Duration::from_secs(86_400);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const TRIES: usize = 5;
/// What the api asks for in `Retry-After`.
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Shop {
    pub voucher: String,
    client: Client,
    voucher_url: String,
    orders_url: reqwest::Url,
    admin: String,
}

/// One answer to one request.
pub struct Answer {
    /// 0 if none came.
    pub status: u16,
    pub code: String,
    /// The buyer's order, if the answer names one.
    pub order: Option<String>,
    pub took: Duration,
}

impl Shop {
    pub async fn open(url: &str, signer: &Signer, units: u32) -> anyhow::Result<Self> {
        let voucher = format!("rush-{:08x}", rand::random::<u32>());
        let vouchers_url = format!("{}/v1/vouchers", url.trim_end_matches('/'));
        let voucher_url = format!("{vouchers_url}/{voucher}");
        let shop = Self {
            client: Client::builder().timeout(REQUEST_TIMEOUT).no_proxy().build()?,
            orders_url: format!("{voucher_url}/orders").parse()?,
            admin: signer.sign(&"rush".parse()?, Some("seckill:admin"), TOKEN_LIFE),
            voucher,
            voucher_url,
        };
        let terms = json!({ "id": shop.voucher, "name": "Rehearsal", "total": units });
        let created = shop.as_admin(shop.client.post(vouchers_url).json(&terms)).await;
        created.context("cannot create the voucher; check SECKILL_URL and SECKILL_JWT_SECRET")?;
        Ok(shop)
    }

    /// The voucher is part of the id, so that no real buyer and no earlier rehearsal has it.
    pub fn token_of(&self, buyer: u32, signer: &Signer) -> String {
        let user =
            format!("{}-{buyer}", self.voucher).parse().expect("letters and digits make a user id");
        signer.sign(&user, None, TOKEN_LIFE)
    }

    /// Repeats the request while the answer says to, and returns every answer.
    pub async fn buy(&self, token: &str) -> Vec<Answer> {
        let mut answers = vec![self.ask(token).await];
        while answers.len() < TRIES
            && answers.last().is_some_and(|last| matches!(last.status, 0 | 429 | 503))
        {
            tokio::time::sleep(RETRY_PAUSE).await;
            answers.push(self.ask(token).await);
        }
        answers
    }

    async fn ask(&self, token: &str) -> Answer {
        #[derive(Default, Deserialize)]
        struct Body {
            code: Option<String>,
            #[serde(alias = "order_id")]
            id: Option<String>,
        }

        let began = Instant::now();
        let (status, body) =
            match self.client.post(self.orders_url.clone()).bearer_auth(token).send().await {
                Ok(response) => {
                    (response.status().as_u16(), response.json().await.unwrap_or_default())
                }
                Err(_) => (0, Body { code: Some("no answer".into()), id: None }),
            };
        let code = body
            .code
            .unwrap_or_else(|| if body.id.is_some() { "accepted" } else { "unreadable" }.into());
        Answer { status, code, order: body.id, took: began.elapsed() }
    }

    /// Whether every order was confirmed in time.
    pub async fn await_confirmations(&self) -> anyhow::Result<bool> {
        let began = Instant::now();
        while began.elapsed() < CONFIRMATION_TIMEOUT {
            let reserved = self
                .client
                .get(self.orders_url.clone())
                .query(&[("status", "reserved"), ("limit", "1")]);
            if self.as_admin(reserved).await?["items"] == json!([]) {
                return Ok(true);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(false)
    }

    /// Ends the sale, so that no real buyer can take a unit that is left, and Redis lets its keys go.
    pub async fn close(&self) -> anyhow::Result<()> {
        let now = self.as_admin(self.client.get(&self.voucher_url)).await?["server_time"].take();
        self.as_admin(self.client.patch(&self.voucher_url).json(&json!({ "ends_at": now })))
            .await
            .map(drop)
    }

    async fn as_admin(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        let response =
            request.bearer_auth(&self.admin).send().await.map_err(reqwest::Error::without_url)?;
        let (status, body) =
            (response.status(), response.json::<Value>().await.unwrap_or_default());
        if !status.is_success() {
            bail!("the api answered {status}: {}", body.get("detail").unwrap_or(&body["code"]));
        }
        Ok(body)
    }
}
