//! The REST client of the staff's commands. Its token goes only to the api, and never into a log or
//! an error.

use std::{convert::Infallible, fmt, str::FromStr, time::Duration};

use anyhow::Context;
use backon::{ExponentialBuilder, Retryable};
use reqwest::{Method, RequestBuilder, StatusCode, Url, header, redirect};
use seckill_api::{Signer, TokenSettings};
use seckill_domain::UserId;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{exit::UsageError, output::printable};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(20);
/// Each request gets a new token, so this only has to cover clocks that disagree.
const TOKEN_LIFE: Duration = Duration::from_secs(3_600);
/// Enough to get past one busy answer, and short enough to report a wrong address promptly.
const BRIEF_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, clap::Args)]
#[group(id = "client")]
#[command(next_help_heading = "API")]
pub struct Settings {
    /// Where the api is
    #[arg(long, env = "SECKILL_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    /// A token from your login service. Without it, one is signed with the shared secret
    #[arg(long, env = "SECKILL_TOKEN", hide_env_values = true)]
    token: Option<Token>,
    #[command(flatten)]
    tokens: TokenSettings,
}

#[derive(Clone)]
struct Token(String);

/// It accepts anything, because clap would print a value that it refuses.
impl FromStr for Token {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        Ok(Self(text.trim().trim_start_matches("Bearer ").into()))
    }
}

impl fmt::Debug for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Token(hidden)")
    }
}

enum Identity {
    Given(Token),
    Signed(Box<Signer>, UserId),
}

pub struct Client {
    http: reqwest::Client,
    url: Url,
    identity: Identity,
    patience: Duration,
}

/// An answer that asking again would not change.
pub struct Answer {
    pub status: StatusCode,
    pub etag: Option<String>,
    /// Null unless the api sent JSON.
    pub body: Value,
}

impl Client {
    /// Without a given token it acts as an admin named `user`, whom a voucher's history then shows.
    pub fn new(settings: &Settings, user: &str) -> anyhow::Result<Self> {
        let refuse = |cause: &str| Err(UsageError(cause.into()).into());
        let url = settings.url.clone();
        if !matches!(url.scheme(), "http" | "https") {
            return refuse("SECKILL_URL must start with http:// or https://");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return refuse("SECKILL_URL cannot hold a login, because the token takes its place");
        }
        let identity = match (&settings.token, &settings.tokens.jwt_secret) {
            (Some(token), _) if token.0.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Identity::Given(token.clone())
            }
            (Some(_), _) => return refuse("SECKILL_TOKEN has characters that no token has"),
            (None, Some(_)) => {
                Identity::Signed(Box::new(Signer::new(&settings.tokens)?), user.parse()?)
            }
            (None, None) => {
                return refuse(
                    "set SECKILL_TOKEN to a token, or SECKILL_JWT_SECRET to the api's secret; \
                     `seckill dev` writes its own to .seckill/env",
                );
            }
        };
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT)
            // Following a redirect would turn a POST into a GET, which succeeds and creates nothing.
            .redirect(redirect::Policy::none())
            .no_proxy()
            .build()?;
        Ok(Self { http, url, identity, patience: BRIEF_PATIENCE })
    }

    /// Sets how long a request is repeated while the api is busy or away.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let token = match &self.identity {
            Identity::Given(token) => token.0.clone(),
            Identity::Signed(signer, user) => signer.sign(user, Some("seckill:admin"), TOKEN_LIFE),
        };
        let url = format!("{}{path}", self.url.as_str().trim_end_matches('/'));
        self.http.request(method, url).bearer_auth(token)
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Answer> {
        self.send(self.request(Method::GET, path)).await
    }

    /// The request must be safe to repeat. A refused token is a [`UsageError`].
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Answer> {
        let began = tokio::time::Instant::now();
        let pauses = ExponentialBuilder::new()
            .with_min_delay(Duration::from_millis(250))
            .with_max_delay(Duration::from_secs(2))
            .with_jitter()
            .without_max_times();
        let answer = (|| send_once(&request))
            .retry(pauses)
            .when(|_| began.elapsed() < self.patience)
            .await
            .with_context(|| format!("cannot use the api at {} (SECKILL_URL)", self.url))?;
        if matches!(answer.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            let token = match self.identity {
                Identity::Given(_) => "the token in SECKILL_TOKEN",
                Identity::Signed(..) => "a token signed with the SECKILL_JWT_ settings",
            };
            return Err(UsageError(format!("the api refused {token}: {}", answer.cause())).into());
        }
        Ok(answer)
    }
}

/// Returns an error if the request is worth repeating: no answer came, or the api is busy or down.
async fn send_once(request: &RequestBuilder) -> anyhow::Result<Answer> {
    let request = request.try_clone().context("the request is malformed")?;
    let response = request.send().await.map_err(reqwest::Error::without_url)?;
    let status = response.status();
    let etag = response.headers().get(header::ETAG).and_then(|tag| tag.to_str().ok());
    // A proxy that compresses marks the tag as weak, though it still names the same revision.
    let etag = etag.map(|tag| tag.trim_start_matches("W/").to_owned());
    let bytes = response.bytes().await.map_err(reqwest::Error::without_url)?;
    let answer = Answer { status, etag, body: serde_json::from_slice(&bytes).unwrap_or_default() };
    if matches!(status.as_u16(), 429 | 502..=504) {
        anyhow::bail!("it answered {}", answer.cause());
    }
    Ok(answer)
}

impl Answer {
    /// The `code` of a refusal, or nothing.
    pub fn code(&self) -> &str {
        self.body["code"].as_str().unwrap_or_default()
    }

    /// A refusal in words that are safe to print.
    pub fn cause(&self) -> String {
        printable(&match (self.code(), self.body["detail"].as_str()) {
            ("", _) => self.status.to_string(),
            (code, None) => code.into(),
            (code, Some(detail)) => format!("{code} ({detail})"),
        })
    }

    /// The body of a success.
    pub fn read<T: DeserializeOwned>(self) -> anyhow::Result<T> {
        if !self.status.is_success() {
            anyhow::bail!("the api answered {}", self.cause());
        }
        serde_json::from_value(self.body).context("the answer is not seckill's; check SECKILL_URL")
    }
}
