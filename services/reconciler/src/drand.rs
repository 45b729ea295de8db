//! Fetches the rounds of drand that draws wait for. No relay is trusted: all are asked at once, and only
//! a signature that verifies counts. None is contacted until a round is due.

use std::{collections::HashMap, time::Duration};

use futures_util::{
    StreamExt,
    stream::{self, FuturesUnordered},
};
use parking_lot::Mutex;
use reqwest::{Client, Url};
use seckill_domain::line::{
    drand::{Chain, Round, SignedRound},
    draw::Seed,
};
use seckill_ledger::Ledger;
use seckill_telemetry::metrics;
use tokio::sync::OnceCell;

use crate::Error;

const PAUSE: Duration = Duration::from_secs(1);
/// The relays are a public service, so they are asked no faster than this while they fail.
const RETRY_PAUSE: Duration = Duration::from_secs(2);
const TIMEOUT: Duration = Duration::from_secs(5);
const MAX_ANSWER_BYTES: usize = 16 * 1024;
/// The rounds of one step. Even if all relays are silent, it ends before it counts as stalled.
const MOST_ROUNDS: i64 = 64;
const ROUNDS_AT_ONCE: usize = 8;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "relays")]
#[command(next_help_heading = "Draws")]
pub struct Settings {
    /// The relays that are asked for a round of drand when a draw needs one, with commas between
    #[arg(long, env = "SECKILL_DRAND_URLS", value_delimiter = ',', value_name = "URLS", value_parser = relay,
          hide_env_values = true,
          default_value = "https://api.drand.sh,https://api2.drand.sh,https://api3.drand.sh,https://drand.cloudflare.com")]
    drand_urls: Vec<Url>,
}

fn relay(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or("expected an http or https URL, such as https://api.drand.sh")
}

#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    #[error(
        "a draw waits for a round of the drand chain {0}, which SECKILL_DRAND_CHAIN does not name"
    )]
    OtherChain(String),
    #[error("no relay in SECKILL_DRAND_URLS has given round {round}: {causes}")]
    NoRelay { round: u64, causes: String },
    #[error("cannot set up the client that fetches rounds of drand")]
    Client(#[source] reqwest::Error),
}

pub(crate) struct Rounds {
    relays: Vec<Url>,
    chain: Chain,
    /// Made when it is first needed, since that reads the system's certificates.
    client: OnceCell<Client>,
    /// The rounds that have come, for as long as a draw waits for them.
    fetched: Mutex<HashMap<Round, SignedRound>>,
}

impl Rounds {
    pub(crate) fn new(settings: &Settings, chain: Chain) -> Self {
        let relays = settings.drand_urls.clone();
        Self { relays, chain, client: OnceCell::new(), fetched: Mutex::default() }
    }

    /// By their `seed_source`.
    pub(crate) fn seeds(&self) -> HashMap<String, Seed> {
        let fetched = self.fetched.lock();
        fetched.iter().map(|(round, it)| (round.to_string(), Seed::Round(it.clone()))).collect()
    }

    pub(crate) async fn step(&self, ledger: &Ledger) -> Result<Duration, Error> {
        let mut awaited = ledger.awaited_rounds(MOST_ROUNDS).await?;
        {
            let mut fetched = self.fetched.lock();
            fetched.retain(|round, _| awaited.iter().any(|(other, _)| other == round));
            awaited.retain(|(round, now)| {
                !fetched.contains_key(round)
                    && self.chain.due_at(*round).is_none_or(|at| at <= *now)
            });
        }
        let fetches = stream::iter(awaited).map(|(round, _)| self.fetch(round));
        let results: Vec<_> = fetches.buffer_unordered(ROUNDS_AT_ONCE).collect().await;
        if let Some(error) = results.into_iter().find_map(Result::err) {
            tokio::time::sleep(RETRY_PAUSE).await;
            return Err(error.into());
        }
        Ok(PAUSE)
    }

    async fn fetch(&self, round: Round) -> Result<(), FetchError> {
        if self.chain.due_at(round).is_none() {
            return Err(FetchError::OtherChain(round.chain_hash()));
        }
        let client = self.client.get_or_try_init(|| async {
            Client::builder().timeout(TIMEOUT).redirect(reqwest::redirect::Policy::none()).build()
        });
        let client = client.await.map_err(FetchError::Client)?;
        let (mut answers, mut causes) = (FuturesUnordered::new(), Vec::new());
        for relay in &self.relays {
            answers.push(self.ask(client, relay, round));
        }
        while let Some(answer) = answers.next().await {
            match answer {
                Ok(signed) => {
                    self.fetched.lock().insert(round, signed);
                    return Ok(());
                }
                Err(cause) => causes.push(cause),
            }
        }
        Err(FetchError::NoRelay { round: round.number, causes: causes.join("; ") })
    }

    /// The error says what this relay did, and repeats nothing of its answer.
    async fn ask(&self, client: &Client, relay: &Url, round: Round) -> Result<SignedRound, String> {
        let port = relay.port_or_known_default().unwrap_or_default();
        let name = format!("{}:{port}", relay.host_str().unwrap_or_default());
        // Every relay has this first version of the API, and only some have the second.
        let base = relay.as_str().trim_end_matches('/');
        let url = format!("{base}/{}/public/{}", round.chain_hash(), round.number);
        let (outcome, answer) = match download(client, url).await {
            Err(error) => ("failed", Err(seckill_telemetry::chain(&error.without_url()))),
            Ok(body) => {
                let body: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
                match self.chain.verify(round, body["signature"].as_str().unwrap_or_default()) {
                    Ok(signed) => ("verified", Ok(signed)),
                    Err(bad) => ("false", Err(bad.to_string())),
                }
            }
        };
        metrics().drand_request(&name, outcome);
        answer.map_err(|cause| format!("{name}: {cause}"))
    }
}

async fn download(client: &Client, url: String) -> reqwest::Result<Vec<u8>> {
    let (mut response, mut body) = (client.get(url).send().await?.error_for_status()?, Vec::new());
    while body.len() <= MAX_ANSWER_BYTES
        && let Some(chunk) = response.chunk().await?
    {
        body.extend(chunk);
    }
    Ok(body)
}
