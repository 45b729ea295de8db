//! No kind of caller can use up the api's connections or its memory.

use std::time::Duration;

use futures_util::{StreamExt, future::join_all, stream::FuturesUnordered};
use serde_json::json;
use tokio::{
    io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader},
    net::{TcpSocket, TcpStream},
};

use crate::support::{Api, Role, Shop, buyers, eventually, token, until};

const PLACES: usize = 8;

/// An api with few places for connections, and an order to be paid there. It is bought through the shop's first api.
async fn small_api(shop: &Shop) -> (Role, String) {
    if shop.apis().is_empty() {
        shop.start("api").await;
    }
    let order = shop.buy(&shop.create_voucher(1).await, "ann").await.expect(202).field("id");
    let places = PLACES.to_string();
    let settings =
        [("SECKILL_MAX_CONNECTIONS", &*places), ("SECKILL_IDLE_TIMEOUT_SECONDS", "3600")];
    (shop.start_with("api", &settings).await, order)
}

/// On a connection of its own, as a payment provider's call comes.
async fn pay(api: &Api, order: &str) {
    let payment = api.pay(order, "charge").header("prefer", "wait=5").header("connection", "close");
    payment.await.expect(200);
}

async fn shed(role: &Role, what: &str) -> usize {
    role.metrics().await.sum("seckill_http_shed_total", &[("what", what)]) as usize
}

/// A client that sends this, and then reads nothing.
async fn stalled(api: &Api, sent: &str) -> TcpStream {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_recv_buffer_size(4_096).unwrap();
    let mut stream = socket.connect(api.address).await.unwrap();
    stream.write_all(sent.as_bytes()).await.unwrap();
    stream
}

/// Asks for a page, and reads only the status of the answer.
async fn slow_reader(api: &Api, query: &str) -> (u16, BufReader<TcpStream>) {
    let request = format!("GET /v1/vouchers?{query} HTTP/1.1\r\nConnection: close\r\n\r\n");
    let (mut stream, mut line) = (BufReader::new(stalled(api, &request).await), String::new());
    stream.read_line(&mut line).await.unwrap();
    (line[9..12].parse().unwrap(), stream)
}

/// Each has 25 KB of metadata.
async fn store_large_vouchers(shop: &Shop, count: usize) {
    shop.execute(&format!(
        "INSERT INTO vouchers (id, name, total, terms)
         SELECT 'large-' || lpad(n::text, 3, '0'), 'Large', 0, jsonb_build_object('metadata', metadata)
         FROM generate_series(1, {count}) n,
              (SELECT jsonb_object_agg(key, repeat('x', 500)) AS metadata FROM generate_series(10, 59) key) m;
         INSERT INTO voucher_stock (voucher_id, stock) SELECT id, 0 FROM vouchers WHERE name = 'Large';
         INSERT INTO quota (voucher_id, free, paused) SELECT id, 0, false FROM vouchers WHERE name = 'Large'"
    ))
    .await;
}

#[tokio::test]
async fn long_polls_take_half_of_the_connections_and_the_others_are_answered_early() {
    let shop = Shop::migrated().await;
    let (role, order) = small_api(&shop).await;
    let voucher = shop.create_voucher_with(json!({ "total": 0, "line": "waitlist" })).await;
    let (api, entries) = (role.api(), format!("/v1/vouchers/{voucher}/entries"));
    let crowd = buyers(0..PLACES + 2);
    for user in &crowd {
        shop.api().post(&entries).by(user).await.expect(201);
    }
    let poll = |user: &String| {
        api.get(&format!("{entries}/me")).by(user).header("prefer", "wait=30").into_future()
    };
    let mut polls: FuturesUnordered<_> = crowd.iter().map(poll).collect();
    for _ in PLACES / 2..crowd.len() {
        let early = polls.next().await.unwrap().expect(200);
        assert_eq!((&*early.field("status"), early.header("retry-after")), ("waiting", "1"));
        assert!(!early.headers.contains_key("preference-applied"));
    }
    assert_eq!(shed(&role, "long_poll").await, crowd.len() - PLACES / 2);
    pay(&api, &order).await;

    shop.api().edit(&voucher, json!({ "total": crowd.len() })).await.expect(200);
    shop.start("reconciler").await;
    while let Some(held) = polls.next().await {
        assert_eq!(
            (&*held.field("status"), held.header("preference-applied")),
            ("served", "wait=30")
        );
    }
}

#[tokio::test]
async fn clients_that_keep_the_api_waiting_give_their_places_to_a_payment() {
    let shop = Shop::migrated().await;
    store_large_vouchers(&shop, 250).await;
    for (what, sent) in [
        ("silent", ""),
        ("idle", "GET /healthz HTTP/1.1\r\n\r\n"),
        ("slow with headers", "GET /healthz HTTP/1.1\r\nSlow: a"),
        ("slow with a body", "POST /v1/vouchers HTTP/1.1\r\nContent-Length: 9\r\n\r\n{"),
        ("slow to read", "GET /v1/vouchers?limit=250 HTTP/1.1\r\n\r\n"),
    ] {
        let ((role, order), mut crowd) = (small_api(&shop).await, Vec::new());
        for _ in 0..PLACES {
            let stream = stalled(&role.api(), sent).await;
            if sent.ends_with("\r\n\r\n") {
                // Its answer has begun, so it will not be told to close.
                stream.peek(&mut [0]).await.unwrap();
            }
            crowd.push(stream);
        }
        pay(&role.api(), &order).await;
        assert!(shed(&role, "connection").await > 0, "it waited for a timeout of the {what}");
    }
}

#[tokio::test]
async fn a_payment_whose_body_is_on_its_way_keeps_the_connection_that_was_idle_longest() {
    let shop = Shop::migrated().await;
    let (role, order) = small_api(&shop).await;
    let (api, mut connections) = (role.api(), Vec::new());
    for _ in 0..PLACES {
        let mut stream = stalled(&api, "GET /healthz HTTP/1.1\r\n\r\n").await;
        assert!(stream.read(&mut [0; 1_000]).await.unwrap() > 0);
        connections.push(stream);
    }
    tokio::time::sleep(Duration::from_millis(1_100)).await;
    let (provider, body) = (&mut connections[0], r#"{"payment_reference": "charge"}"#);
    let head = format!(
        "POST /v1/orders/{order}/pay HTTP/1.1\r\nAuthorization: Bearer {}\r\nPrefer: wait=5\r\nConnection: close\r\n\
         Expect: 100-continue\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n",
        token("the-cashier", "seckill:pay"),
        body.len()
    );
    provider.write_all(head.as_bytes()).await.unwrap();
    provider.peek(&mut [0]).await.unwrap();

    api.get("/healthz").await.expect(200);

    let mut answer = String::new();
    provider.write_all(body.as_bytes()).await.unwrap();
    provider.read_to_string(&mut answer).await.unwrap();
    assert!(answer.contains("200 OK") && shed(&role, "connection").await > 0, "{answer}");
}

#[tokio::test(flavor = "multi_thread")]
async fn clients_that_never_pause_take_turns_with_a_payment_and_lose_no_request() {
    let shop = Shop::migrated().await;
    let (role, order) = small_api(&shop).await;
    let api = role.api();
    let ask = |_| async {
        loop {
            api.get("/v1/orders").by("bob").await.expect(200);
        }
    };
    let mut crowd: FuturesUnordered<_> = (0..2 * PLACES).map(ask).collect();
    let payment = async {
        tokio::time::sleep(Duration::from_millis(500)).await;
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        pay(&Api::new(client, api.address), &order).await;
    };
    tokio::select! {
        _ = crowd.next() => unreachable!(),
        () = payment => {}
    }
}

#[tokio::test]
async fn readers_that_stall_share_a_page_and_are_cut_off_when_their_memory_is_needed() {
    let shop = Shop::migrated().await;
    let role = shop.start("api").await;
    let api = role.api();
    store_large_vouchers(&shop, 300).await;

    // The page has 7 MB, so a copy for each reader would not fit.
    let (mut sharing, cut_off) = eventually("40 readers are being sent the page", async || {
        let cut_off = shed(&role, "connection").await;
        let readers = join_all((0..40).map(|_| slow_reader(&api, "limit=300"))).await;
        let are_served = readers.iter().all(|(status, _)| *status == 200);
        (are_served && shed(&role, "connection").await == cut_off).then_some((readers, cut_off))
    })
    .await;

    let (mut others, mut limit) = (Vec::new(), 300);
    until("the first readers have had to go", async || {
        limit += 1;
        others.push(slow_reader(&api, &format!("limit={limit}")).await);
        assert!(others.iter().all(|(status, _)| [200, 503].contains(status)));
        shed(&role, "connection").await >= cut_off + sharing.len()
    })
    .await;
    let sent = others.iter().filter(|(status, _)| *status == 200).count();
    assert!(sent <= 5, "{sent} pages were in memory at once");
    let mut rest = Vec::new();
    // It may end with a reset.
    let _ = sharing[0].1.read_to_end(&mut rest).await;
    assert!(!rest.ends_with(b"}]}"), "a reader that was cut off got the whole page");

    // Staff have memory of their own, and a small answer needs none.
    let page = api.get("/v1/vouchers?limit=300").by_admin().patiently().await.expect(200);
    assert_eq!(page.body["items"].as_array().unwrap().len(), 300);
    api.get("/v1/orders").by("ann").await.expect(200);
}

#[tokio::test]
async fn a_page_of_large_vouchers_ends_early_and_the_next_goes_on() {
    let shop = Shop::migrated().await;
    store_large_vouchers(&shop, 400).await;
    expect_two_pages(&shop).await;
}

#[tokio::test]
async fn so_does_a_page_of_vouchers_with_many_stores() {
    let shop = Shop::migrated().await;
    store_large_vouchers(&shop, 400).await;
    let stores = "SELECT lpad(n::text, 64, 's') FROM generate_series(1, 500) AS n";
    shop.execute(&format!(
        "UPDATE vouchers SET terms = jsonb_build_object('stores', ARRAY({stores}))"
    ))
    .await;
    expect_two_pages(&shop).await;
}

async fn expect_two_pages(shop: &Shop) {
    let api = shop.start("api").await.api();
    let first = api.get("/v1/vouchers?limit=1000").patiently().await.expect(200);
    assert!(first.text.len() < 9 << 20);
    let next = format!("/v1/vouchers?limit=1000&cursor={}", first.field("next_cursor"));
    let second = api.get(&next).patiently().await.expect(200);
    let count = |page: &serde_json::Value| page["items"].as_array().unwrap().len();
    assert_eq!(count(&first.body) + count(&second.body), 400);
    assert!(second.body["next_cursor"].is_null());
}
