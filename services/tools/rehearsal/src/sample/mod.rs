//! The campaign of `seckill dev --sample`. It is made through the api, as a shop would make it.

mod campaign;

use std::time::Duration;

use jiff::Timestamp;
use reqwest::{Method, Url};
use seckill_api::TokenSettings;
use seckill_client::Client;
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(30);
/// The voucher that goes on selling. At one customer in some seconds, it lasts for hours.
const LIVING: &str = "coffee";
const STORES: [&str; 2] = ["riverside", "airport"];

pub struct Sample {
    manager: Client,
    /// It acts for the customers, and takes their payments.
    back_end: Client,
    tills: [Client; 2],
}

async fn send(client: &Client, method: Method, path: &str, body: Value) -> anyhow::Result<Value> {
    client.send(client.request(method, &format!("/v1/{path}")).json(&body)).await?.read()
}

impl Sample {
    pub fn new(url: &Url, tokens: &TokenSettings) -> anyhow::Result<Self> {
        let client = |user, scopes| {
            Client::signing(url, tokens, user, scopes).map(|it| it.with_patience(PATIENCE))
        };
        Ok(Self {
            manager: client("manager", "seckill:admin")?,
            back_end: client("web-shop", "seckill:delegate seckill:pay")?,
            tills: [
                client("riverside-kiosk", "seckill:redeem seckill:store:riverside")?,
                client("airport-kiosk", "seckill:redeem seckill:store:airport")?,
            ],
        })
    }

    /// It leaves a shop alone that has the campaign from an earlier start.
    pub async fn set_up(&self) -> anyhow::Result<()> {
        match self.manager.get(&format!("/v1/vouchers/{LIVING}")).await?.status.is_success() {
            true => Ok(()),
            false => campaign::play(self).await,
        }
    }

    /// Sends a customer every few seconds, for good. Whoever tries the console may pause the sale or halt the
    /// shop, so a refusal only means that this customer goes home.
    pub async fn live(self) {
        for customer in Timestamp::now().as_second() % 1_000_000.. {
            tokio::time::sleep(Duration::from_millis(rand::random_range(1_000..5_000))).await;
            drop(self.visit(LIVING, customer).await);
        }
    }

    /// Most customers pay, and some of those go straight to a till.
    async fn visit(&self, voucher: &str, customer: i64) -> anyhow::Result<()> {
        let order = self.buy(voucher, customer, 1 + customer % 3).await?;
        match customer % 7 {
            0 => Ok(()),
            1 | 2 => self.pay(&order).await.and(self.redeem(&order, customer, 1).await.map(drop)),
            _ => self.pay(&order).await,
        }
    }

    async fn as_customer(
        &self,
        customer: i64,
        method: Method,
        path: &str,
        body: Option<Value>,
    ) -> anyhow::Result<Value> {
        let request = self.back_end.request(method, &format!("/v1/{path}"));
        let request = request
            .header("seckill-user", format!("customer-{customer}"))
            .header("prefer", "wait=20");
        let request = body.into_iter().fold(request, |request, body| request.json(&body));
        self.back_end.send(request).await?.read()
    }

    /// Gives the path of the confirmed order.
    async fn buy(&self, voucher: &str, customer: i64, quantity: i64) -> anyhow::Result<String> {
        let (path, body) = (format!("vouchers/{voucher}/orders"), json!({ "quantity": quantity }));
        let order = self.as_customer(customer, Method::POST, &path, Some(body)).await?;
        Ok(format!("orders/{}", order["id"].as_str().unwrap_or_default()))
    }

    async fn pay(&self, order: &str) -> anyhow::Result<()> {
        let payment = json!({ "payment_reference": format!("pay-{}", &order[order.len() - 8..]) });
        send(&self.back_end, Method::POST, &format!("{order}/pay"), payment).await.map(drop)
    }

    async fn redeem(&self, order: &str, customer: i64, quantity: i64) -> anyhow::Result<Value> {
        let code = self.as_customer(customer, Method::GET, &format!("{order}/code"), None).await?;
        let scan = json!({ "code": code["code"], "reference": format!("receipt-{customer}"), "quantity": quantity });
        send(&self.tills[customer as usize % STORES.len()], Method::POST, "redemptions", scan).await
    }
}
