//! A code is a secret between its buyer and the till.

use std::collections::{BTreeSet, HashSet};

use futures_util::future::join_all;
use serde_json::json;

use super::steps::{at_till, paid, read_code, redeem, refund, win};
use crate::support::{Collector, Shop, eventually, token, until};

const NOBODYS: &str = "3467-9ACD-EFHJ-KMNP";

/// Paints the picture's dark squares, each a path like `M8 16h8v8h-8z`, and scans it.
fn scan(svg: &str) -> String {
    let attribute =
        |name: &str| svg.rsplit(&format!(" {name}=\"")).next().unwrap().split('"').next().unwrap();
    let mut dark = HashSet::new();
    for square in attribute("d").split_terminator('z') {
        let numbers = square.split(|c: char| !c.is_ascii_digit()).filter_map(|it| it.parse().ok());
        let numbers: Vec<usize> = numbers.collect();
        let [left, top, width, height, _] = numbers[..] else { panic!("no square: {square}") };
        dark.extend((left..left + width).flat_map(|x| (top..top + height).map(move |y| (x, y))));
    }
    let side = attribute("width").parse().unwrap();
    let mut image =
        rqrr::PreparedImage::prepare_from_bitmap(side, side, |x, y| dark.contains(&(x, y)));
    image.detect_grids()[0].decode().unwrap().1
}

#[tokio::test]
async fn a_paid_order_has_one_code_as_text_and_as_a_picture_for_its_buyer_and_support() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(1).await);
    let order = win(&shop, &voucher, "ann", json!({})).await;
    read_code(&api, &order).by("ann").await.expect_problem(409, "order_not_paid");
    api.pay(&order, "charge").await.expect(200);

    let at_once = join_all((0..10).map(|_| read_code(&api, &order).by("ann").patiently())).await;
    let code = at_once[0].field("code");
    assert!(at_once.iter().all(|answer| answer.field("code") == code));
    assert_eq!(at_once[0].header("cache-control"), "no-store");

    let picture = read_code(&api, &order).by("ann").header("accept", "image/svg+xml").await;
    assert_eq!(picture.header("content-type"), "image/svg+xml");
    assert_eq!(scan(&picture.text), code);

    let read_by = async |scope| read_code(&api, &order).bearer(&token("bob", scope)).await;
    assert_eq!(read_by("seckill:support").await.field("code"), code);
    read_by("seckill:pay").await.expect_problem(403, "forbidden");
    read_by("seckill:redeem").await.expect_problem(404, "order_not_found");
    read_by("").await.expect_problem(404, "order_not_found");
    refund(&api, &order, json!({})).await.expect(200);
    read_code(&api, &order).by("ann").await.expect_problem(409, "order_refunded");
}

#[tokio::test]
async fn a_code_reaches_no_event_log_trace_metric_history_or_export() {
    let collector = Collector::start().await;
    let shop = Shop::on(collector.settings()).await;
    let verbose = [("SECKILL_LOG", "debug"), ("OTEL_TRACES_SAMPLER", "always_on")];
    let serve = shop.start_with("serve", &verbose).await;
    let (api, voucher) = (shop.api(), shop.create_voucher(1).await);
    let (order, code) = paid(&shop, &voucher, "ann", 1).await;
    let mut told = vec![
        redeem(&api, &code, "receipt", None).patiently().await.expect(201).text,
        redeem(&api, &code, "another", None).patiently().await.expect(409).text,
        redeem(&api, &code, "", None).await.expect(422).text,
        api.get("/v1/orders").by_admin().header("accept", "text/csv").await.expect(200).text,
        api.get(&format!("/v1/orders/{order}/history")).by_admin().await.expect(200).text,
        serve.metrics().await.0,
    ];
    shop.topic("orders.v1").wait_for(1, "order.redeemed").await;
    for event in shop.topic("orders.v1").read().await {
        told.push(format!("{:?} {}", event.headers, event.json()));
    }
    until("the redemption is traced", async || {
        collector.spans().iter().any(|span| span.name == "POST /v1/redemptions")
    })
    .await;
    told.extend([format!("{:?}", collector.spans()), shop.logs()]);

    for text in told {
        assert!(!text.replace('-', "").contains(&code.replace('-', "")), "{code} is in {text}");
    }
}

#[tokio::test]
async fn a_wrong_code_tells_nothing_and_a_till_that_guesses_has_to_wait() {
    let shop = Shop::open().await;
    let (api, voucher) = (shop.api(), shop.create_voucher(1).await);
    let (_, code) = paid(&shop, &voucher, "ann", 1).await;
    let show = async |till, code: &str| {
        let request = json!({ "code": code, "reference": "receipt", "dry_run": true });
        at_till(&api, till, request).patiently().await
    };
    for _ in 0..40 {
        show("honest", &code).await.expect(200);
    }

    let mut refusals = BTreeSet::new();
    for guess in [NOBODYS, &code[..18], "no code at all"].repeat(10) {
        refusals.insert(show("guesser", guess).await.expect_problem(404, "code_not_found").text);
    }
    assert_eq!(refusals.len(), 1, "{refusals:?}");

    let (wrong, right) = eventually("even the right code is refused", async || {
        let answers = (show("guesser", NOBODYS).await, show("guesser", &code).await);
        (answers.0.status == 429 && answers.1.status == 429).then_some(answers)
    })
    .await;
    assert_eq!(wrong.text, right.text);
    assert_eq!(right.expect_problem(429, "rate_limited").header("retry-after"), "1");
    show("honest", &code).await.expect(200);
    until("the wait is over", async || show("guesser", &code).await.status == 200).await;
}
