//! Every page, empty and full, in both languages, on a desk and on a phone, by day and by night.
//!
//! axe-core must find no fault, and no page may be wider than the screen. `scripts/screenshots` keeps a picture of each.

use std::{cell::RefCell, path::PathBuf};

use fantoccini::Locator;
use serde_json::{Value, json};

use crate::{
    browser::{Browser, DESK, Device, PHONE},
    network::Weather,
    stage::Stage,
    support::{ALLOW_LOOPBACK, Api, Receiver, Shop, eventually, sign, until},
};

struct Tour {
    browser: Browser,
    language: &'static str,
    faults: RefCell<Vec<String>>,
}

impl Tour {
    async fn start(shop: &Shop, root: &str, language: &'static str) -> Self {
        let browser = Browser::open(shop, root, Device { language, ..Device::default() }).await;
        Self { browser, language, faults: RefCell::default() }
    }

    /// Between them, the two languages have each screen in each light.
    async fn look(&self, name: &str) {
        let Self { browser, language, .. } = self;
        assert!(
            browser
                .run("return document.documentElement.lang")
                .await
                .as_str()
                .unwrap()
                .starts_with(language)
        );
        browser.text().await;
        let lights = if *language == "en" { ["dark", "light"] } else { ["light", "dark"] };
        for ((screen, size), light) in [("phone", PHONE), ("desk", DESK)].into_iter().zip(lights) {
            browser.resize(size).await;
            let features =
                json!({ "features": [{ "name": "prefers-color-scheme", "value": light }] });
            browser.devtools("Emulation.setEmulatedMedia", features).await;
            let (name, found) = (format!("{name}-{language}-{screen}"), browser.faults().await);
            self.faults
                .borrow_mut()
                .extend(found.into_iter().map(|fault| format!("{name}: {fault}")));
            if let Some(folder) = std::env::var_os("SCREENSHOTS") {
                browser.photograph(&PathBuf::from(folder).join(format!("{name}.png"))).await;
            }
        }
    }

    /// Each stop is a name and a path, with a space between.
    async fn visit(&self, stops: &[&str]) {
        for (name, path) in stops.iter().map(|stop| stop.split_once(' ').unwrap()) {
            self.browser.go(path).await;
            self.look(name).await;
        }
    }

    /// Fills fields by their names, and presses the first button in the form of the last, or else the page's main one.
    async fn submit(&self, name: &str, fields: &[(&str, &str)]) {
        for (field, text) in fields {
            let field = self
                .browser
                .client
                .find(Locator::Css(&format!("[name={field}]:not([type=hidden])")))
                .await;
            field.unwrap().send_keys(text).await.unwrap();
        }
        let form = fields.last().map_or("main form".into(), |(field, _)| {
            format!("form:has([name={field}]:not([type=hidden]))")
        });
        self.browser.click(Locator::Css(&format!("{form} button:not([type=button])"))).await;
        self.look(name).await;
    }

    fn end(self) {
        assert!(self.faults.borrow().is_empty(), "{:#?}", self.faults.borrow());
    }
}

#[tokio::test]
async fn slow_the_pages_of_an_empty_shop() {
    for language in ["en", "zh"] {
        let stage = Stage::open().await;
        let tour = Tour::start(&stage, &stage.root, language).await;
        tour.visit(&["sign-in sign-in", "till-pair till/pair", "link enter"]).await;
        tour.submit("link-wrong", &[("link", "old")]).await;
        tour.browser.go(&stage.link("mei", "seckill:admin", &[]).await).await;
        tour.visit(&[
            "empty-sales sales",
            "empty-orders orders",
            "empty-books books",
            "empty-journal books/journal",
        ])
        .await;
        tour.visit(&[
            "empty-tills tills",
            "empty-blocked blocked",
            "empty-webhooks webhooks",
            "empty-customer customer?id=ann",
        ])
        .await;
        tour.submit("empty-search", &[("q", "nobody")]).await;
        tour.visit(&["zone preferences", "not-found sales/none", "new-voucher new-voucher"]).await;
        tour.submit(
            "new-voucher-wrong",
            &[("name", "Tea"), ("currency", "RMB"), ("total", "many")],
        )
        .await;
        stage.coffee(json!({ "line": "draw", "starts_at": "2099-01-01T00:00:00Z", "seed_source": "The closing index" })).await;
        tour.visit(&[
            "empty-sale sales/coffee",
            "empty-line sales/coffee/line",
            "empty-draw draws/coffee",
            "delete sales/coffee/delete",
        ])
        .await;
        tour.visit(&["halt halt"]).await;
        tour.submit("halted", &[("reason", "The prices are wrong")]).await;
        tour.visit(&["resume resume"]).await;
        stage.to_api.turns(Weather::Down);
        tour.visit(&["away books"]).await;

        tour.browser
            .run("document.querySelector('main').append(document.createElement('input'))")
            .await;
        assert!(
            tour.browser.faults().await.concat().contains("label"),
            "axe-core would miss a field with no label"
        );
        tour.end();
    }
}

#[tokio::test]
async fn slow_the_pages_of_the_sample_campaign() {
    let (shop, receiver) = (Shop::unmigrated(Vec::new()).await, Receiver::start().await);
    let mut command = shop.bare_command(&[
        "dev",
        "--sample",
        "--listen",
        "127.0.0.1:0",
        "--console-listen",
        "127.0.0.1:0",
    ]);
    command.envs([ALLOW_LOOPBACK, ("SECKILL_OPS_LISTEN", "127.0.0.1:0")]);
    let dev = shop.adopt("dev", command);
    let settings = eventually("it is ready", async || {
        std::fs::read_to_string(shop.dir().join(".seckill/env")).ok()
    })
    .await;
    let links: Vec<_> = dev
        .stdout()
        .split_whitespace()
        .filter(|word| word.starts_with("http"))
        .map(String::from)
        .collect();
    let [link] = &links[..] else { panic!("it has printed {links:?}") };
    let secret =
        settings.lines().find_map(|line| line.strip_prefix("SECKILL_JWT_SECRET=")).unwrap();
    let admin = Admin {
        api: dev.api(),
        token: sign(
            &json!({ "sub": "a", "scope": "seckill:admin", "exp": 4_000_000_000_u64 }),
            secret,
        ),
    };
    for status in ["confirmed", "paid", "cancelled", "expired", "refunded"] {
        assert!(
            admin.get(&format!("orders?status={status}")).await["items"][0].is_object(),
            "no order is {status}"
        );
    }
    let left = admin.get("vouchers/coffee").await["available"].clone();
    receiver.answers(|_| 500);

    for language in ["en", "zh"] {
        let tour = Tour::start(&shop, link.split("enter#").next().unwrap(), language).await;
        tour.browser.go(link).await;
        sales(&tour, &shop).await;
        let code = orders(&tour, &admin).await;
        webhooks(&tour, &format!("{}/{language}", receiver.url)).await;
        till(&tour, &code).await;
        tour.end();
    }
    assert!(
        admin.get("vouchers/coffee").await["available"].as_i64() < left.as_i64(),
        "the campaign does not live"
    );
    dev.stop().await;
}

struct Admin {
    api: Api,
    token: String,
}

impl Admin {
    async fn get(&self, path: &str) -> Value {
        self.api.get(&format!("/v1/{path}")).bearer(&self.token).await.expect(200).body
    }

    /// The path of the first order that a search finds.
    async fn order(&self, query: &str) -> String {
        format!(
            "orders/{}",
            self.get(&format!("orders?{query}")).await["items"][0]["id"].as_str().unwrap()
        )
    }
}

async fn sales(tour: &Tour, shop: &Shop) {
    tour.visit(&[
        "sales ",
        "sales-of-state sales?state=open",
        "sale sales/coffee",
        "sale-with-line sales/hotpot",
    ])
    .await;
    tour.visit(&[
        "sale-called-off sales/cruise",
        "sale-orders sales/cookie/orders",
        "line sales/concert/line",
    ])
    .await;
    tour.visit(&[
        "history sales/bubble-tea/history",
        "edit sales/brunch/edit",
        "copy new-voucher?copy=sneakers",
    ])
    .await;
    tour.visit(&[
        "restock sales/spa/restock",
        "grant sales/coffee/grant",
        "seed sales/sneakers/seed",
        "call-off sales/spa/call-off",
    ])
    .await;
    tour.visit(&[
        "draw draws/concert?ticket=7",
        "books books",
        "journal books/journal",
        "import import",
    ])
    .await;
    for (name, total) in [("import-faults", "many"), ("import-plan", "30")] {
        let file = shop.dir().join(format!("{name}.csv"));
        std::fs::write(
            &file,
            format!("id,name,total,price,currency,notes\nspa,,{total},,,\ntea,奶茶,50,12,CNY,\n"),
        )
        .unwrap();
        tour.submit(name, &[("file", file.to_str().unwrap())]).await;
    }
}

/// Gives the code of an order with several units left.
async fn orders(tour: &Tour, admin: &Admin) -> String {
    let (eventful, unpaid) = (
        admin.order("voucher_id=coffee&user_id=customer-101").await,
        admin.order("voucher_id=hotpot&status=confirmed").await,
    );
    let refused = admin.order("voucher_id=coffee&user_id=customer-103").await;
    tour.visit(&[
        "orders orders",
        &format!("order {eventful}"),
        &format!("order-unpaid {unpaid}"),
        &format!("order-refused {refused}"),
    ])
    .await;
    tour.visit(&[
        &format!("extend {unpaid}/extend"),
        &format!("pay {unpaid}/pay"),
        &format!("cancel {unpaid}/cancel"),
    ])
    .await;
    tour.visit(&[&format!("refund {eventful}/refund"), &format!("new-code {eventful}/new-code")])
        .await;
    tour.visit(&[&format!("undo {eventful}/undo?redemption={}_4", &eventful[7..])]).await;
    tour.visit(&["customer customer?id=customer-113", "erase customer/erase?id=customer-113"])
        .await;
    tour.visit(&[
        "blocked blocked",
        "block blocked/add",
        "unblock blocked/lift?id=bot-7",
        &format!("code-question {eventful}/code"),
    ])
    .await;
    tour.submit("code", &[]).await;
    tour.browser.read(".secret code").await
}

async fn webhooks(tour: &Tour, url: &str) {
    tour.visit(&["new-webhook new-webhook"]).await;
    tour.submit("webhook-secret", &[("url", url)]).await;
    tour.browser.click(Locator::Css("main .main")).await;
    until("a delivery has failed", async || {
        tour.browser.client.find(Locator::Css("tbody tr")).await.is_ok()
    })
    .await;
    tour.look("webhook").await;
    let path = tour.browser.path().await;
    for step in ["edit", "rotate", "discard", "delete"] {
        tour.visit(&[&format!("webhook-{step} {path}/{step}")]).await;
    }
    tour.visit(&["webhooks webhooks"]).await;
}

async fn till(tour: &Tour, code: &str) {
    tour.visit(&["tills tills"]).await;
    tour.browser.click(Locator::Css("td a")).await;
    tour.look("revoke").await;
    tour.visit(&["new-till new-till"]).await;
    tour.submit(
        "pairing-code",
        &[("name", &format!("Kiosk {}", tour.language)), ("store", "airport")],
    )
    .await;
    let link = tour.browser.qr_code().await;
    tour.browser.client.delete_cookie("seckill_session").await.unwrap();
    tour.browser.go(&link).await;
    tour.look("till-pair-by-link").await;
    tour.submit("till", &[]).await;
    tour.submit("till-offer", &[("code", code)]).await;
    tour.browser.click(Locator::Css("[name=quantity]")).await;
    tour.submit("till-yes", &[]).await;
    tour.submit("till-no", &[("code", "3467-9ACD-EFHJ-KMNP")]).await;
    tour.browser.click(Locator::Css(".notice a")).await;
    tour.look("till-undo").await;
    tour.browser.click(Locator::Css("main .main")).await;
}
