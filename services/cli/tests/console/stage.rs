//! A shop with its console, and the people who come to it.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::{
    browser::{Browser, Device},
    network::Network,
    support::{ALLOW_LOOPBACK, Answer, Api, Call, Role, Shop},
};

pub const ADMIN: &str = "seckill:admin";
pub const SUPPORT: &str = "seckill:support";

pub struct Stage {
    shop: Shop,
    pub console: Role,
    /// What lies between the console and the api.
    pub to_api: Network,
    pub root: String,
}

impl Deref for Stage {
    type Target = Shop;

    fn deref(&self) -> &Shop {
        &self.shop
    }
}

impl Stage {
    pub async fn open() -> Self {
        Self::with(&[]).await
    }

    /// `settings` are the console's.
    pub async fn with(settings: &[(&str, &str)]) -> Self {
        let shop = Shop::migrated().await;
        let api = shop.start_with("serve", &[ALLOW_LOOPBACK]).await.api();
        let to_api = Network::before(api.address).await;
        // It has to do without the servers.
        let own = [
            ("SECKILL_URL", &*to_api.url),
            ("SECKILL_DATABASE_URL", ""),
            ("SECKILL_REDIS_URL", ""),
        ];
        let any_port = ("SECKILL_CONSOLE_LISTEN", "127.0.0.1:0");
        let console = shop.start_with("console", &[&own, &[any_port][..], settings].concat()).await;
        let root = format!("http://{}/", console.address("console").unwrap());
        Self { shop, console, to_api, root }
    }

    /// What `seckill console link` prints.
    pub async fn link(&self, user: &str, scope: &str, more: &[&str]) -> String {
        let arguments = [&["console", "link", "--user", user, "--scope", scope], more].concat();
        let link = self.run_with(&arguments, &[("SECKILL_CONSOLE_URL", &self.root)]).await;
        link.expect_code(0).stdout.trim().into()
    }

    pub async fn stranger(&self, device: Device) -> Browser {
        Browser::open(self, &self.root, device).await
    }

    pub async fn signed_in(&self, user: &str, scope: &str) -> Browser {
        let browser = self.stranger(Device::default()).await;
        browser.go(&self.link(user, scope, &[]).await).await;
        browser.sees("Sign out").await;
        browser
    }

    /// A client that is no browser, and so can leave out or repeat what a browser would not.
    pub async fn by_hand(&self, user: &str, scope: &str) -> Hand {
        let mut hand = Hand::at(&self.console);
        hand.keep(
            &hand.post("enter", &[("link", &self.link(user, scope, &[]).await)]).await.expect(303),
        );
        hand
    }

    /// Puts ten coffees on sale at 9.90 CNY, with `fields` on top.
    pub async fn coffee(&self, fields: Value) -> String {
        let mut all = json!({ "id": "coffee", "name": "Coffee", "total": 10, "max_quantity": 3,
                              "price": { "amount": 990, "currency": "CNY" } });
        all.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        self.create_voucher_with(all).await
    }

    /// Gives the order's id and its code. The payment's reference is `pay-USER`.
    pub async fn paid_order(&self, voucher: &str, user: &str, quantity: i32) -> (String, String) {
        let id = self
            .buy(voucher, user)
            .json(&json!({ "quantity": quantity }))
            .await
            .expect(202)
            .field("id");
        self.order_becomes(&id, "confirmed").await;
        self.api().pay(&id, &format!("pay-{user}")).await.expect(200);
        let code = self
            .api()
            .get(&format!("/v1/orders/{id}/code"))
            .by(user)
            .await
            .expect(200)
            .field("code");
        (id, code)
    }

    pub async fn redeem(&self, code: &str, store: &str, quantity: i32) -> Answer {
        let till = crate::support::token(store, &format!("seckill:redeem seckill:store:{store}"));
        let scan =
            json!({ "code": code, "reference": rand::random::<u32>(), "quantity": quantity });
        self.api().post("/v1/redemptions").bearer(&till).json(&scan).await
    }
}

#[derive(Clone)]
pub struct Hand {
    pub console: Api,
    pub cookies: String,
}

impl Hand {
    pub fn at(console: &Role) -> Self {
        let client = reqwest::Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .redirect(reqwest::redirect::Policy::none());
        Self {
            console: Api::new(client.build().unwrap(), console.address("console").unwrap()),
            cookies: String::new(),
        }
    }

    pub fn keep(&mut self, answer: &Answer) {
        let set = answer.headers.get_all("set-cookie").iter();
        self.cookies.extend(
            set.map(|line| format!("{}; ", line.to_str().unwrap().split(';').next().unwrap())),
        );
    }

    pub fn get(&self, path: &str) -> Call {
        self.console.get(&format!("/{path}")).header("cookie", &self.cookies)
    }

    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Call {
        self.post_from(Some(&self.console.url()), path, fields)
    }

    pub fn post_from(&self, origin: Option<&str>, path: &str, fields: &[(&str, &str)]) -> Call {
        let body = reqwest::Url::parse_with_params("http://form", fields).unwrap();
        let call = self.console.post(&format!("/{path}")).header("cookie", &self.cookies);
        let call = call
            .header("content-type", "application/x-www-form-urlencoded")
            .body(body.query().unwrap_or_default());
        origin.into_iter().fold(call, |call, origin| call.header("origin", origin))
    }
}
