//! Input as people send it, and the limits on it.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::support::{Answer, Api, Call, SECRET, Shop, buyers, sign, token};

async fn api_only() -> (Shop, Api) {
    let shop = Shop::migrated().await;
    let api = shop.start("api").await.api();
    (shop, api)
}

fn create(api: &Api, body: impl Into<Vec<u8>>) -> Call {
    api.post("/v1/vouchers").by_admin().header("content-type", "application/json").body(body)
}

#[track_caller]
fn expect_invalid(answer: Answer, status: u16, field: &str, cause: &str) {
    let answer = answer.expect_problem(status, "invalid_request");
    assert!(
        answer.field("field") == field && answer.field("detail").contains(cause),
        "{}",
        answer.text
    );
}

#[tokio::test]
async fn a_body_means_the_same_however_it_was_saved_or_typed() {
    let (_shop, api) = api_only().await;
    let text = "\u{feff}{\r\n\t\"name\": \"咖啡 ☕\",\r\n\t\"total\": 5\r\n}\r\n";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for saved in [text.as_bytes(), &utf16] {
        assert_eq!(create(&api, saved).await.expect(201).field("name"), "咖啡 ☕");
    }

    let midnight = json!("2026-11-10T16:00:00Z");
    for (field, typed, meant) in [
        ("id", "9007199254740993", json!("9007199254740993")),
        ("id", "123456789012345678901234567890", json!("123456789012345678901234567890")),
        ("id", r#""007""#, json!("007")),
        ("pay_within_seconds", r#""900""#, json!(900)),
        ("pay_within_seconds", "900.0", json!(900)),
        ("starts_at", r#""2026-11-11T00:00:00+08:00""#, midnight.clone()),
        ("starts_at", r#""2026-11-11 00:00:00 +0800""#, midnight.clone()),
        ("starts_at", r#""2026-11-10 11:00-05""#, midnight.clone()),
        ("starts_at", r#""2026-11-10t16:00:00.000z""#, midnight),
        ("starts_at", "null", Value::Null),
    ] {
        let body = format!(r#"{{"name": "Tea", "total": 1, "{field}": {typed}}}"#);
        assert_eq!(create(&api, body).await.expect(201).body[field], meant, "{typed}");
    }
}

#[tokio::test]
async fn a_bad_body_is_refused_with_its_field_and_cause() {
    let (shop, api) = api_only().await;
    for (field, value, cause) in [
        ("starts_at", json!("2026-11-11 00:00:00"), "no UTC offset"),
        ("starts_at", json!("11/12/2026"), "expected a time"),
        ("ends_at", json!("2026-02-30T00:00:00Z"), "expected a time"),
        ("start_at", json!("2026-11-11T00:00:00Z"), "starts_at"),
        ("total", json!(1_000_000_001), "0 to 1000000000"),
        ("total", json!(-1), "0 to 1000000000"),
        ("total", json!(1.5), "whole number"),
        ("total", json!("1,000"), "plain digits"),
        ("name", json!("名".repeat(201)), "200 characters"),
        ("name", json!("a\0b"), "control characters"),
        ("id", json!("a".repeat(65)), "1 to 64"),
        ("id", json!(1e21), "exponent"),
    ] {
        let mut body = json!({ "name": "Tea", "total": 1 });
        body[field] = value;
        expect_invalid(create(&api, body.to_string()).await, 422, field, cause);
    }
    expect_invalid(create(&api, r#"{"name": "Tea"}"#).await, 422, "total", "missing");
    expect_invalid(create(&api, "{'name': 'Tea'}").await, 400, "body", "not JSON");
    expect_invalid(create(&api, b"{\"name\": \"\xbf\xa7\"}").await, 400, "body", "UTF-8");
    expect_invalid(create(&api, vec![b' '; 64 * 1024 + 1]).await, 413, "body", "64 KiB");
    expect_invalid(
        api.post("/v1/vouchers").by_admin().body("{}").await,
        415,
        "Content-Type",
        "missing",
    );
    expect_invalid(api.get("/v1/vouchers?limit=1001").await, 400, "limit", "1 to 1000");
    assert_eq!(shop.count("vouchers").await, 0);

    let largest = json!({ "id": "a".repeat(64), "name": "名".repeat(200), "total": 1_000_000_000 });
    create(&api, largest.to_string()).await.expect(201);
    create(&api, largest.to_string()).await.expect_problem(409, "voucher_exists");
}

#[tokio::test]
async fn the_frameworks_own_errors_are_problems_in_the_callers_language() {
    let (shop, api) = api_only().await;
    api.get("/v2").await.expect_problem(404, "route_not_found");
    api.delete("/v1/vouchers").await.expect_problem(405, "method_not_allowed");
    api.post("/healthz").await.expect_problem(405, "method_not_allowed");
    api.get("/v1/vouchers/%FF").await.expect_problem(404, "voucher_not_found");
    api.get("/v1/orders/7").by("ann").await.expect_problem(404, "order_not_found");

    let voucher = shop.create_voucher(1).await;
    api.buy(&voucher, "ann").await.expect(202);
    for (user, languages, title) in [
        ("bob", "zh-CN,zh;q=0.9,en;q=0.8", "库存不足"),
        ("ann", "fr, zh-Hant;q=0.5", "不能重复购买"),
        ("bob", "en, zh;q=0.5", "Sold out"),
    ] {
        let refusal = api.buy(&voucher, user).header("accept-language", languages).await;
        assert_eq!(refusal.field("title"), title);
    }
}

#[tokio::test]
async fn any_user_id_is_text_and_a_bad_one_fails_nobody_else() {
    let shop = Shop::open().await;
    let voucher = shop.create_voucher(100).await;
    let odd = [
        "王五",
        "مريم",
        "🎉",
        "version",
        "u:free",
        "{a}",
        "'); DROP TABLE orders; --",
        "\\",
        "NULL",
        &"买".repeat(85),
    ];
    let bad = ["a\0b", "a\nb", "", &"a".repeat(256)];
    let crowd =
        [buyers(0..20), odd.map(Into::into).into(), bad.map(Into::into).into(), buyers(20..40)]
            .concat();

    let answers = shop.rush(&voucher, &crowd).await;
    assert_eq!((answers.count("accepted"), answers.count("unauthenticated")), (50, 4));
    shop.settle().await;
    assert_eq!(shop.confirmed_orders(&voucher).await, answers.winners());

    let exp = jiff::Timestamp::now().as_second() + 600;
    let numeric = sign(&json!({ "sub": 9_007_199_254_740_993_u64, "exp": exp }), SECRET);
    shop.api().post(&format!("/v1/vouchers/{voucher}/orders")).bearer(&numeric).await.expect(202);
    shop.buy(&voucher, "9007199254740993").await.expect_problem(409, "already_ordered");
    shop.audit().await;
}

#[tokio::test]
async fn slow_and_endless_requests_are_cut_off() {
    let (shop, api) = api_only().await;
    let converse = async |sent: String| {
        let began = Instant::now();
        let mut stream = tokio::net::TcpStream::connect(api.address).await.unwrap();
        stream.write_all(sent.as_bytes()).await.unwrap();
        let mut heard = String::new();
        let closed =
            tokio::time::timeout(Duration::from_secs(60), stream.read_to_string(&mut heard));
        closed.await.expect("the connection stayed open").unwrap();
        (heard, began.elapsed().as_secs() >= 10)
    };
    let post = |length: usize| {
        let admin = token("shop", "seckill:admin");
        format!(
            "POST /v1/vouchers HTTP/1.1\r\nAuthorization: Bearer {admin}\r\nContent-Length: {length}\r\n\r\n{{"
        )
    };
    let voucher = shop.create_voucher(1).await;
    let (silent, slow_headers, slow_body, huge, long_wait) = tokio::join!(
        converse(String::new()),
        converse("GET /healthz HTTP/1.1\r\nHo".into()),
        converse(post(100)),
        converse(post(1 << 30)),
        // With no consumer the order stays reserved, and the wait ends at its limit of 30 s.
        api.buy(&voucher, "ann").header("prefer", "wait=3600").into_future(),
    );
    assert!(silent.1 && slow_headers.1);
    assert!(slow_body.1 && slow_body.0.contains("within 10 s"), "{slow_body:?}");
    assert!(huge.0.starts_with("HTTP/1.1 413"), "{huge:?}");
    for (heard, _) in [slow_body, huge] {
        assert!(heard.contains("connection: close"), "{heard}");
    }
    long_wait.expect(202);
}

#[tokio::test]
async fn a_body_that_no_route_reads_does_not_cost_the_next_request_its_answer() {
    let (shop, api) = api_only().await;
    let purchase = format!("/v1/vouchers/{}/orders", shop.create_voucher(1).await);
    let buyer = format!("Authorization: Bearer {}\r\n", token("ann", ""));
    for (path, headers, status) in
        [(&*purchase, &*buyer, 202), (&purchase, "", 401), ("/v2", "", 404)]
    {
        let mut stream = tokio::net::TcpStream::connect(api.address).await.unwrap();
        let head = format!("POST {path} HTTP/1.1\r\n{headers}Content-Length: 2\r\n\r\n");
        stream.write_all(head.as_bytes()).await.unwrap();
        // Many clients send the body in a packet of its own.
        tokio::time::sleep(Duration::from_millis(300)).await;
        stream.write_all(b"{}GET /healthz HTTP/1.1\r\nConnection: close\r\n\r\n").await.unwrap();
        let mut heard = String::new();
        stream.read_to_string(&mut heard).await.unwrap();
        assert!(heard.starts_with(&format!("HTTP/1.1 {status}")), "{heard}");
        assert!(heard.contains("HTTP/1.1 200"), "{heard}");
    }
}
