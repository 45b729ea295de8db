//! The rehearsal's side of the REST API: it opens a voucher, buys it as a careful client would, redeems
//! its orders, and ends its sale.

use std::time::{Duration, Instant};

use anyhow::Context;
use jiff::Timestamp;
use reqwest::{Method, Url};
use seckill_api::{Signer, TokenSettings};
use seckill_client::Client;
use seckill_domain::Price;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Crowd;

const STAFF_SCOPES: &str = "seckill:admin seckill:pay seckill:redeem";
const MEMBERS_SCOPE: &str = "rush:member";
const TOKEN_LIFE: Duration = Duration::from_secs(3_600);
const TRIES: u32 = 5;
/// What the api asks for in `Retry-After`.
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Shop {
    pub voucher: String,
    pub crowd: Crowd,
    pub client: Client,
    signer: Signer,
}

/// One answer to one request.
pub struct Answer {
    /// 0 if none came.
    pub status: u16,
    pub code: String,
    /// The buyer's order, if the answer names one.
    pub order: Option<String>,
    /// The quantity and the total price of an order that was just won.
    pub terms: Option<(u32, Option<Price>)>,
    pub took: Duration,
}

impl Shop {
    pub async fn open(url: &Url, tokens: &TokenSettings, crowd: &Crowd) -> anyhow::Result<Self> {
        let shop = Self {
            voucher: format!("rush-{:08x}", rand::random::<u32>()),
            crowd: crowd.clone(),
            client: Client::signing(url, tokens, "rush", STAFF_SCOPES)?
                .with_patience(RETRY_PAUSE * TRIES),
            signer: Signer::new(tokens)?,
        };
        let mut terms = json!({
            "id": shop.voucher, "name": "Rehearsal", "test": true, "total": crowd.units,
            "max_quantity": crowd.max_quantity, "price": crowd.price,
        });
        if crowd.members.is_some() {
            terms["members"] = json!({ "scope": MEMBERS_SCOPE });
        }
        if let Some(seconds) = crowd.draw {
            let start = Timestamp::now() + Duration::from_secs(seconds.into());
            (terms["line"], terms["starts_at"]) = (json!("draw"), json!(start));
        }
        shop.send(Method::POST, "/v1/vouchers", terms)
            .await
            .context("cannot create the voucher")?;
        Ok(shop)
    }

    /// The voucher is part of the id, so that no real buyer and no earlier rehearsal has it.
    fn token_of(&self, buyer: u32) -> String {
        let user =
            format!("{}-{buyer}", self.voucher).parse().expect("letters and digits make a user id");
        let is_member = self.crowd.members.is_some() && self.crowd.may_buy(buyer);
        self.signer.sign(&user, is_member.then_some(MEMBERS_SCOPE), TOKEN_LIFE)
    }

    /// The number of one of this rehearsal's buyers.
    pub fn buyer_named(&self, user: &str) -> Option<u32> {
        user.strip_prefix(&self.voucher)?.strip_prefix('-')?.parse().ok()
    }

    /// The path of the voucher, or of what lies at `under` it.
    pub fn path(&self, under: &str) -> String {
        format!("/v1/vouchers/{}{under}", self.voucher)
    }

    pub async fn read(&self, path: &str) -> anyhow::Result<Value> {
        self.client.get(&self.path(path)).await?.read()
    }

    /// Repeats the request while the answer says to, and returns every answer.
    pub async fn buy(&self, buyer: u32) -> Vec<Answer> {
        let (token, quantity) = (&self.token_of(buyer), self.crowd.quantity_of(buyer));
        let mut answers = vec![self.ask(token, quantity).await];
        while answers.len() < TRIES as usize
            && answers.last().is_some_and(|last| matches!(last.status, 0 | 429 | 503))
        {
            tokio::time::sleep(RETRY_PAUSE).await;
            answers.push(self.ask(token, quantity).await);
        }
        answers
    }

    async fn ask(&self, token: &str, quantity: u32) -> Answer {
        #[derive(Default, Deserialize)]
        struct Body {
            code: Option<String>,
            #[serde(alias = "order_id")]
            id: Option<String>,
            quantity: Option<u32>,
            total_price: Option<Price>,
        }

        let path = self.path(self.crowd.draw.map_or("/orders", |_| "/entries"));
        let mut request = self.client.request_with(token, Method::POST, &path);
        if quantity > 1 {
            request = request.json(&json!({ "quantity": quantity }));
        }
        let began = Instant::now();
        let (status, body) = match request.send().await {
            Ok(response) => (response.status().as_u16(), response.json().await.unwrap_or_default()),
            Err(_) => (0, Body { code: Some("no answer".into()), ..Body::default() }),
        };
        let success = match (self.crowd.draw, status) {
            (Some(_), 201) => "entered",
            (Some(_), 200) => "repeated",
            _ if body.id.is_some() => "accepted",
            _ => "unreadable",
        };
        let code = body.code.unwrap_or_else(|| success.into());
        let terms = (code == "accepted").then(|| (body.quantity.unwrap_or(1), body.total_price));
        Answer { status, code, order: body.id, terms, took: began.elapsed() }
    }

    /// Whether every order was confirmed in time.
    pub async fn await_confirmations(&self) -> anyhow::Result<bool> {
        let began = Instant::now();
        while began.elapsed() < CONFIRMATION_TIMEOUT {
            if self.read("/orders?status=reserved&limit=1").await?["items"] == json!([]) {
                return Ok(true);
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        Ok(false)
    }

    /// Pays for the order, fetches its code and redeems it whole. Returns how many units that was.
    pub async fn use_order(&self, buyer: u32, order: &str) -> anyhow::Result<u64> {
        if self.crowd.price.is_none_or(|price| price.amount > 0) {
            let payment = json!({ "payment_reference": format!("rush-{order}") });
            self.send(Method::POST, &format!("/v1/orders/{order}/pay"), payment)
                .await
                .context("cannot pay")?;
        }
        let path = format!("/v1/orders/{order}/code");
        let request = self.client.request_with(&self.token_of(buyer), Method::GET, &path);
        let code: Value = self.client.send(request).await?.read().context("cannot fetch a code")?;
        let scan = json!({ "code": code["code"], "reference": "rush" });
        let redemption =
            self.send(Method::POST, "/v1/redemptions", scan).await.context("cannot redeem")?;
        redemption["quantity"].as_u64().context("a redemption has no quantity")
    }

    /// Ends the sale, so that Redis lets its keys go.
    pub async fn close(&self) -> anyhow::Result<()> {
        let now = self.read("").await?["server_time"].take();
        self.send(Method::PATCH, &self.path(""), json!({ "ends_at": now })).await.map(drop)
    }

    /// For a rehearsal that was cut short. A draw cannot be ended before its start, but it can be paused.
    pub async fn pause(&self) -> anyhow::Result<()> {
        self.send(Method::PATCH, &self.path(""), json!({ "paused": true })).await.map(drop)
    }

    async fn send(&self, method: Method, path: &str, body: Value) -> anyhow::Result<Value> {
        self.client.send(self.client.request(method, path).json(&body)).await?.read()
    }
}
