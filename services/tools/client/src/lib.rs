//! The REST client of the staff's commands and of the console. Its token goes only to the api, and never into a log or
//! an error.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use anyhow::{Context, bail};
use backon::{ExponentialBuilder, Retryable};
use reqwest::{Method, RequestBuilder, StatusCode, Url, header, redirect};
use seckill_api::{Signer, TokenSettings};
use seckill_domain::UserId;
use seckill_terminal::{UsageError, output::printable};
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;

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
    token: Option<SecretString>,
    #[command(flatten)]
    tokens: TokenSettings,
}

#[derive(Clone)]
enum Identity {
    Nobody,
    Given(SecretString),
    Signed { signer: Arc<Signer>, user: UserId, scopes: &'static str },
}

#[derive(Clone)]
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

/// One page of a list.
#[derive(Deserialize)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next_cursor: Option<String>,
}

impl Settings {
    /// Without a given token it acts as an admin named `user`, whom a voucher's history then shows.
    pub fn client(&self, user: &str) -> anyhow::Result<Client> {
        let given = self.token.as_ref().map(|token| token.expose_secret().trim());
        match (given.map(|token| token.trim_start_matches("Bearer ")), &self.tokens.jwt_secret) {
            (Some(token), _) if token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Client::new(&self.url, Identity::Given(token.into()))
            }
            (Some(_), _) => refuse("SECKILL_TOKEN has characters that no token has"),
            (None, Some(_)) => Client::signing(&self.url, &self.tokens, user, "seckill:admin"),
            (None, None) => refuse(
                "set SECKILL_TOKEN to a token, or SECKILL_JWT_SECRET to the api's secret; \
                 `seckill dev` writes its own to .seckill/env",
            ),
        }
    }
}

fn refuse<T>(cause: &str) -> anyhow::Result<T> {
    Err(UsageError(cause.into()).into())
}

impl Client {
    /// A client that signs its own tokens with the shared secret.
    pub fn signing(
        url: &Url,
        tokens: &TokenSettings,
        user: &str,
        scopes: &'static str,
    ) -> anyhow::Result<Self> {
        let (signer, user) = (Arc::new(Signer::new(tokens)?), user.parse()?);
        Self::new(url, Identity::Signed { signer, user, scopes })
    }

    /// A client that sends no token.
    pub fn anonymous(url: &Url) -> anyhow::Result<Self> {
        Self::new(url, Identity::Nobody)
    }

    /// A client that shares this one's connections.
    pub fn with_token(&self, token: &str) -> Self {
        Self { identity: Identity::Given(token.into()), ..self.clone() }
    }

    fn new(url: &Url, identity: Identity) -> anyhow::Result<Self> {
        if !matches!(url.scheme(), "http" | "https") {
            return refuse("SECKILL_URL must start with http:// or https://");
        }
        if !url.username().is_empty() || url.password().is_some() {
            return refuse("SECKILL_URL cannot hold a login, because the token takes its place");
        }
        let http = reqwest::Client::builder()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(REQUEST_TIMEOUT)
            // Following a redirect would turn a POST into a GET, which succeeds and creates nothing.
            .redirect(redirect::Policy::none())
            .no_proxy()
            .build()?;
        Ok(Self { http, url: url.clone(), identity, patience: BRIEF_PATIENCE })
    }

    /// Sets how long a request is repeated while the api is busy or away.
    pub fn with_patience(self, patience: Duration) -> Self {
        Self { patience, ..self }
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        match &self.identity {
            Identity::Nobody => self.bare_request(method, path),
            Identity::Given(token) => self.request_with(token.expose_secret(), method, path),
            Identity::Signed { signer, user, scopes } => {
                self.request_with(&signer.sign(user, Some(*scopes), TOKEN_LIFE), method, path)
            }
        }
    }

    /// A request with someone else's token.
    pub fn request_with(&self, token: &str, method: Method, path: &str) -> RequestBuilder {
        self.bare_request(method, path).bearer_auth(token)
    }

    fn bare_request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url.as_str().trim_end_matches('/')))
    }

    pub async fn get(&self, path: &str) -> anyhow::Result<Answer> {
        self.send(self.request(Method::GET, path)).await
    }

    /// Every item of the list at `path`, or none if it is the list of an unknown voucher.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<Vec<T>> {
        let (mut items, mut cursor) = (Vec::new(), Some("0".to_owned()));
        while let Some(after) = cursor {
            let answer = self.get(&format!("{path}?limit=1000&cursor={after}")).await?;
            if answer.code() == "voucher_not_found" {
                break;
            }
            let page: Page<T> = answer.read()?;
            items.extend(page.items);
            cursor = page.next_cursor;
        }
        Ok(items)
    }

    /// The request must be safe to repeat. A refused token is a [`UsageError`].
    pub async fn send(&self, request: RequestBuilder) -> anyhow::Result<Answer> {
        let began = Instant::now();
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
                Identity::Nobody => "a request with no token",
                Identity::Given(_) => "the token in SECKILL_TOKEN",
                Identity::Signed { .. } => "a token signed with the SECKILL_JWT_ settings",
            };
            return refuse(&format!("the api refused {token}: {}", answer.cause()));
        }
        Ok(answer)
    }
}

/// Returns an error if the request is worth repeating: no answer came, or the api is busy or down.
async fn send_once(request: &RequestBuilder) -> anyhow::Result<Answer> {
    let request = request.try_clone().context("the request is malformed")?;
    let response = request.send().await.map_err(reqwest::Error::without_url)?;
    let answer = Answer::of(response).await.map_err(reqwest::Error::without_url)?;
    if matches!(answer.status.as_u16(), 429 | 502..=504) {
        bail!("it answered {}", answer.cause());
    }
    Ok(answer)
}

impl Answer {
    pub async fn of(response: reqwest::Response) -> reqwest::Result<Self> {
        let status = response.status();
        let etag = response.headers().get(header::ETAG).and_then(|tag| tag.to_str().ok());
        // A proxy that compresses marks the tag as weak, though it still names the same revision.
        let etag = etag.map(|tag| tag.trim_start_matches("W/").to_owned());
        Ok(Self {
            status,
            etag,
            body: serde_json::from_slice(&response.bytes().await?).unwrap_or_default(),
        })
    }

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
            bail!("the api answered {}", self.cause());
        }
        serde_json::from_value(self.body).context("the answer is not seckill's; check SECKILL_URL")
    }
}
