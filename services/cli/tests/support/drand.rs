//! A drand chain of the test's own, with relays on loopback. No test may reach the public ones.

use std::sync::{Arc, Mutex};

use axum::extract::Path;
use axum::http::StatusCode;
use axum::{Json, Router, routing::get};
use blst::min_sig::SecretKey;
use jiff::Timestamp;
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::net::TcpListener;

const HASH: &str = "7e577e577e577e577e577e577e577e577e577e577e577e577e577e577e577e57";
const GENESIS: i64 = 1_700_000_000;
const PERIOD_SECONDS: i64 = 2;

/// What a relay does when it is asked for a round.
#[derive(Clone, Copy)]
pub enum Manner {
    Honest,
    Down,
    /// It gives the true signature of the round before.
    Lying,
}

#[derive(Default)]
struct Relays {
    manners: Vec<Manner>,
    asked_at: Vec<Timestamp>,
}

/// The relays run until the test's runtime ends.
pub struct Drand {
    relays: Arc<Mutex<Relays>>,
    pub addresses: Vec<String>,
}

fn key() -> SecretKey {
    SecretKey::key_gen(&[7; 32], &[]).unwrap()
}

impl Drand {
    pub async fn start(manners: &[Manner]) -> Self {
        let relays = Arc::new(Mutex::new(Relays { manners: manners.into(), ..Relays::default() }));
        let mut addresses = Vec::new();
        for number in 0..manners.len() {
            let relays = Arc::clone(&relays);
            let answer = async move |Path(round): Path<i64>| {
                let mut relays = relays.lock().unwrap();
                relays.asked_at.push(Timestamp::now());
                let signed = match relays.manners[number] {
                    Manner::Honest => round,
                    Manner::Lying => round - 1,
                    Manner::Down => return Err(StatusCode::BAD_GATEWAY),
                };
                Ok(Json(json!({ "round": round, "signature": Self::signature(signed) })))
            };
            let routes = Router::new().route(&format!("/{HASH}/public/{{round}}"), get(answer));
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            addresses.push(listener.local_addr().unwrap().to_string());
            tokio::spawn(axum::serve(listener, routes).into_future());
        }
        Self { relays, addresses }
    }

    /// For `Shop::on`.
    pub fn settings(&self) -> seckill_sandbox::Settings {
        let urls: Vec<_> = self.addresses.iter().map(|at| format!("http://{at}/")).collect();
        vec![("SECKILL_DRAND_URLS", urls.join(",")), ("SECKILL_DRAND_CHAIN", Self::info())]
    }

    pub fn set(&self, relay: usize, manner: Manner) {
        self.relays.lock().unwrap().manners[relay] = manner;
    }

    /// The time of each request to any relay.
    pub fn asked_at(&self) -> Vec<Timestamp> {
        self.relays.lock().unwrap().asked_at.clone()
    }

    pub fn info() -> String {
        json!({ "hash": HASH, "public_key": hex::encode(key().sk_to_pk().compress()), "period": PERIOD_SECONDS,
                "genesis_time": GENESIS, "schemeID": "bls-unchained-g1-rfc9380" })
        .to_string()
    }

    pub fn signature(round: i64) -> String {
        let domain = b"BLS_SIG_BLS12381G1_XMD:SHA-256_SSWU_RO_NUL_";
        hex::encode(key().sign(&Sha256::digest(round.to_be_bytes()), domain, &[]).compress())
    }

    pub fn source(round: i64) -> String {
        format!("drand:{HASH}:{round}")
    }

    /// The round that a voucher or a draw's record names.
    pub fn round_of(body: &serde_json::Value) -> i64 {
        let source = body["seed_source"].as_str().unwrap();
        source.strip_prefix(&format!("drand:{HASH}:")).unwrap().parse().unwrap()
    }

    pub fn due_at(round: i64) -> Timestamp {
        Timestamp::from_second(GENESIS + PERIOD_SECONDS * (round - 1)).unwrap()
    }
}
