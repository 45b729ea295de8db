//! The rehearsal's side of the REST API: it opens a voucher, buys it as a careful client would, redeems
//! its orders, and ends its sale.

use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use jiff::Timestamp;
use reqwest::{Client, RequestBuilder};
use seckill_api::Signer;
use seckill_domain::Price;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Crowd;

const STAFF_SCOPES: &str = "seckill:admin seckill:pay seckill:redeem";
const MEMBERS_SCOPE: &str = "rush:member";
const TOKEN_LIFE: Duration = Duration::from_secs(86_400);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(30);
const TRIES: usize = 5;
/// What the api asks for in `Retry-After`.
const RETRY_PAUSE: Duration = Duration::from_secs(1);
const CONFIRMATION_TIMEOUT: Duration = Duration::from_secs(120);

pub struct Shop {
    pub voucher: String,
    crowd: Crowd,
    client: Client,
    api_url: String,
    voucher_url: String,
    /// Where a buyer buys, or enters.
    click_url: reqwest::Url,
    admin: String,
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
    pub async fn open(url: &str, signer: &Signer, crowd: &Crowd) -> anyhow::Result<Self> {
        let voucher = format!("rush-{:08x}", rand::random::<u32>());
        let api_url = format!("{}/v1", url.trim_end_matches('/'));
        let vouchers_url = format!("{api_url}/vouchers");
        let voucher_url = format!("{vouchers_url}/{voucher}");
        let shop = Self {
            client: Client::builder().timeout(REQUEST_TIMEOUT).no_proxy().build()?,
            click_url: format!("{voucher_url}/{}", crowd.draw.map_or("orders", |_| "entries"))
                .parse()?,
            admin: signer.sign(&"rush".parse()?, Some(STAFF_SCOPES), TOKEN_LIFE),
            crowd: crowd.clone(),
            api_url,
            voucher,
            voucher_url,
        };
        // Only what was asked for is named, so a plain rehearsal works on release 0.1 too.
        let mut terms = json!({ "id": shop.voucher, "name": "Rehearsal", "total": crowd.units });
        if !crowd.is_plain() {
            (terms["max_quantity"], terms["price"]) =
                (json!(crowd.max_quantity), json!(crowd.price));
        }
        if crowd.members.is_some() {
            terms["members"] = json!({ "scope": MEMBERS_SCOPE });
        }
        if let Some(seconds) = crowd.draw {
            let start = Timestamp::now() + Duration::from_secs(seconds.into());
            (terms["line"], terms["starts_at"]) = (json!("draw"), json!(start));
        }
        let created = shop.as_admin(shop.client.post(vouchers_url).json(&terms)).await;
        created.context("cannot create the voucher; check SECKILL_URL and SECKILL_JWT_SECRET")?;
        Ok(shop)
    }

    /// The voucher is part of the id, so that no real buyer and no earlier rehearsal has it.
    pub fn token_of(&self, buyer: u32, signer: &Signer) -> String {
        let user =
            format!("{}-{buyer}", self.voucher).parse().expect("letters and digits make a user id");
        let is_member = self.crowd.members.is_some() && self.crowd.may_buy(buyer);
        signer.sign(&user, is_member.then_some(MEMBERS_SCOPE), TOKEN_LIFE)
    }

    /// The number of one of this rehearsal's buyers.
    pub fn buyer_named(&self, user: &str) -> Option<u32> {
        user.strip_prefix(&self.voucher)?.strip_prefix('-')?.parse().ok()
    }

    /// Reads the voucher, or what lies at `path` under it.
    pub async fn read(&self, path: &str) -> anyhow::Result<Value> {
        self.as_admin(self.client.get(format!("{}{path}", self.voucher_url))).await
    }

    /// Repeats the request while the answer says to, and returns every answer.
    pub async fn buy(&self, buyer: u32, token: &str) -> Vec<Answer> {
        let quantity = self.crowd.quantity_of(buyer);
        let mut answers = vec![self.ask(token, quantity).await];
        while answers.len() < TRIES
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

        let mut request = self.client.post(self.click_url.clone()).bearer_auth(token);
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

    pub async fn pay(&self, order: &str) -> anyhow::Result<()> {
        let request = self.client.post(format!("{}/orders/{order}/pay", self.api_url));
        let payment = json!({ "payment_reference": format!("rush-{order}") });
        self.as_admin(request.json(&payment)).await.context("cannot pay").map(drop)
    }

    /// `token` is that of the order's buyer.
    pub async fn code(&self, order: &str, token: &str) -> anyhow::Result<Value> {
        let request = self.client.get(format!("{}/orders/{order}/code", self.api_url));
        Ok(call(request.bearer_auth(token)).await.context("cannot fetch a code")?["code"].take())
    }

    /// Redeems the whole order, and returns how many units that was.
    pub async fn redeem(&self, code: &Value) -> anyhow::Result<u64> {
        let request = self.client.post(format!("{}/redemptions", self.api_url));
        let request = request.json(&json!({ "code": code, "reference": "rush" }));
        let redemption = self.as_admin(request).await.context("cannot redeem")?;
        redemption["quantity"].as_u64().context("a redemption has no quantity")
    }

    /// Ends the sale, so that no real buyer can take a unit that is left, and Redis lets its keys go.
    pub async fn close(&self) -> anyhow::Result<()> {
        let now = self.read("").await?["server_time"].take();
        self.edit(json!({ "ends_at": now })).await
    }

    /// For a rehearsal that was cut short. A draw cannot be ended before its start, but it can be paused.
    pub async fn pause(&self) -> anyhow::Result<()> {
        self.edit(json!({ "paused": true })).await
    }

    async fn edit(&self, changes: Value) -> anyhow::Result<()> {
        self.as_admin(self.client.patch(&self.voucher_url).json(&changes)).await.map(drop)
    }

    async fn as_admin(&self, request: RequestBuilder) -> anyhow::Result<Value> {
        call(request.bearer_auth(&self.admin)).await
    }
}

/// The body of a success. The request is repeated while the api asks for that.
async fn call(request: RequestBuilder) -> anyhow::Result<Value> {
    let mut tries = 1;
    loop {
        let copy = request.try_clone().context("the request is malformed")?;
        let response = copy.send().await.map_err(reqwest::Error::without_url)?;
        let (status, body) =
            (response.status(), response.json::<Value>().await.unwrap_or_default());
        if status.is_success() {
            return Ok(body);
        }
        if tries == TRIES || !matches!(status.as_u16(), 429 | 503) {
            bail!("the api answered {status}: {}", body.get("detail").unwrap_or(&body["code"]));
        }
        tries += 1;
        tokio::time::sleep(RETRY_PAUSE).await;
    }
}
