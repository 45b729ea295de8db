//! Behind the shipped nginx, no buyer gets a 502.

use std::{
    cell::{Cell, RefCell},
    net::SocketAddr,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use futures_util::future::join_all;
use serde_json::json;
use tokio::net::{TcpListener, TcpStream};

use crate::support::{Answers, Nginx, Port, SECRET, Shop, buyers, sign, until};

const BUYERS_AT_ONCE: usize = 32;
const ROUNDS: usize = 5;
const ANSWERS_BETWEEN_STEPS: usize = 200;

/// An address that leads to `server`, and the number of connections that the server has closed.
async fn count_closes(server: SocketAddr) -> (SocketAddr, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (address, closes) = (listener.local_addr().unwrap(), Arc::<AtomicUsize>::default());
    let counter = closes.clone();
    tokio::spawn(async move {
        while let Ok((mut client, _)) = listener.accept().await {
            let counter = counter.clone();
            tokio::spawn(async move {
                let mut server = TcpStream::connect(server).await.unwrap();
                let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
                    (client.split(), server.split());
                tokio::select! {
                    _ = tokio::io::copy(&mut from_client, &mut to_server) => {}
                    _ = tokio::io::copy(&mut from_server, &mut to_client) => {
                        counter.fetch_add(1, Ordering::Relaxed);
                    }
                }
            });
        }
    });
    (address, closes)
}

/// A 502 needs a request to meet a close, which is a matter of luck. So the closes are counted too.
#[tokio::test]
async fn slow_purchases_on_idle_connections_need_no_second_try() {
    let shop = Shop::migrated().await;
    let (api, closes) = count_closes(shop.start("api").await.api().address).await;
    let nginx = Nginx::shipped_without(&shop, [api; 2], &["proxy_next_upstream"]).await;
    let voucher = shop.create_voucher(1_000).await;
    for (wave, pause) in [0, 10, 11].into_iter().enumerate() {
        tokio::time::sleep(Duration::from_secs(pause)).await;
        let users = buyers(wave * 100..(wave + 1) * 100);
        let purchases = users.iter().map(|user| nginx.api.buy(&voucher, user).patiently());
        for answer in join_all(purchases).await {
            answer.expect(202);
        }
    }
    assert_eq!(closes.load(Ordering::Relaxed), 0);
}

#[tokio::test]
async fn slow_a_rolling_restart_under_load_gives_no_502() {
    let shop = Shop::migrated().await;
    let ports = [Port::claim(), Port::claim()];
    let start = async |port: &Port| {
        shop.start_with("api", &[("SECKILL_LISTEN", &port.address.to_string())]).await
    };
    let mut apis = [start(&ports[0]).await, start(&ports[1]).await];
    let nginx = Nginx::shipped(&shop, [ports[0].address, ports[1].address]).await;
    let voucher = shop.create_voucher(1_000_000).await;

    let (answers, is_over) = (RefCell::new(Answers::default()), Cell::new(false));
    let crowd = join_all((0..BUYERS_AT_ONCE).map(async |lane| {
        for number in (0..).take_while(|_| !is_over.get()) {
            let user = format!("buyer-{lane}-{number}");
            let answer = nginx.api.buy(&voucher, &user).patiently().await;
            let has_won = matches!(answer.kind(), "accepted" | "already_ordered");
            assert!(has_won, "{} {}", answer.status, answer.text);
            answers.borrow_mut().0.push((user, answer));
        }
    }));
    let sale_goes_on = async || {
        let goal = answers.borrow().0.len() + ANSWERS_BETWEEN_STEPS;
        until("more buyers are served", async || answers.borrow().0.len() >= goal).await;
    };
    let operator = async {
        for round in 1..=ROUNDS {
            for (api, port) in apis.iter_mut().zip(&ports) {
                sale_goes_on().await;
                // The last round crashes them, with requests in hand.
                if round < ROUNDS {
                    api.stop().await
                } else {
                    api.kill()
                }
                sale_goes_on().await;
                *api = start(port).await;
            }
        }
        is_over.set(true);
    };
    tokio::join!(crowd, operator);

    let answers = answers.into_inner();
    println!("{} purchases, {} restarts: {:?}", answers.0.len(), 2 * ROUNDS, answers.tally());
    assert_eq!(shop.count("reservations").await, answers.winners().len() as i64);
    assert!(nginx.error_log().contains("connect() failed"), "nginx never met a stopped api");
}

#[tokio::test]
async fn long_tokens_and_odd_user_ids_pass_through() {
    let shop = Shop::migrated().await;
    let nginx = Nginx::shipped(&shop, [shop.start("api").await.api().address; 2]).await;
    let scopes = [vec!["seckill:admin".to_owned()], buyers(0..1_000)].concat();
    let claims = super::login_service::for_an_hour(json!({ "sub": "boss", "scope": scopes }));
    let block = nginx.api.put("/v1/blocked-users/a%2Fb").bearer(&sign(&claims, SECRET)).await;
    assert_eq!(block.expect(200).field("user_id"), "a/b");
    let tea = json!({ "name": "Tea", "total": 1 });
    nginx.api.post("/v1/vouchers").by_admin().json(&tea).await.expect(201);
}
