//! A login service's public keys.
//!
//! They are fetched at the start, every few minutes, and when a token names a key that is not known,
//! but never more than once a second. A failed fetch keeps the keys that there are.

use std::{
    sync::{Arc, PoisonError, RwLock},
    time::Duration,
};

use jsonwebtoken::{
    Algorithm, DecodingKey,
    errors::ErrorKind,
    jwk::{AlgorithmParameters, EllipticCurve, Jwk, PublicKeyUse},
};
use seckill_telemetry::{Monitor, Need};
use secrecy::ExposeSecret;
use serde::Deserialize;
use tokio::{sync::Mutex, time::Instant};

use super::{
    NO_SCOPE_CLAIM,
    claims::Claims,
    rules::{Rules, Verifier},
    verified::{Fingerprint, Verified},
};
use crate::{
    InvalidSettings, Settings,
    problem::{Code, Problem},
    workers::Workers,
};

/// How long a key that the provider has withdrawn may still be accepted.
const REFRESH_PAUSE: Duration = Duration::from_secs(300);
const MIN_FETCH_GAP: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;
/// The firewalls in front of some login services refuse a request that has no `User-Agent`.
const USER_AGENT: &str = concat!("seckill/", env!("CARGO_PKG_VERSION"));

/// Whose login service a key set or a user belongs to. The shared secret counts as the customers'.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Login {
    Customers,
    Staff,
}

impl Login {
    fn setting(self) -> &'static str {
        match self {
            Self::Customers => "SECKILL_JWKS_URL",
            Self::Staff => "SECKILL_STAFF_JWKS_URL",
        }
    }

    /// Where its keys are, if that is set.
    pub(crate) fn url(self, settings: &Settings) -> Result<Option<reqwest::Url>, InvalidSettings> {
        let text = match self {
            Self::Customers => &settings.jwks_url,
            Self::Staff => &settings.staff.staff_jwks_url,
        };
        let Some(text) = text else { return Ok(None) };
        let url = reqwest::Url::parse(text.expose_secret().trim()).ok();
        let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
        url.map(Some).ok_or(InvalidSettings::JwksUrl(self.setting()))
    }
}

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error("cannot fetch {}", .0.setting())]
    Http(Login, #[source] reqwest::Error),
    #[error("{} does not give a JSON Web Key Set with an RS256 or ES256 key", .0.setting())]
    NoKeys(Login),
}

struct Key {
    published: Jwk,
    algorithm: Algorithm,
    verifier: Verifier,
}

#[derive(Default)]
struct Keys {
    all: Vec<Key>,
    verified: Verified,
}

impl Keys {
    /// Forgets the verified tokens if a key has gone, since it may have signed any of them. It returns
    /// them, so that they can be freed outside the lock.
    fn replace(&mut self, new: Vec<Key>) -> Option<Verified> {
        let stays = |old: &Key| new.iter().any(|key| key.published == old.published);
        let has_lost_key = !self.all.iter().all(stays);
        self.all = new;
        has_lost_key.then(|| std::mem::take(&mut self.verified))
    }
}

pub(super) struct KeySet {
    client: reqwest::Client,
    url: reqwest::Url,
    pub rules: Rules,
    keys: RwLock<Keys>,
    /// When the last fetch began, and whether it succeeded.
    last_fetch: Mutex<Option<(Instant, bool)>>,
    fetching: Monitor,
    /// Only for the customers' keys: the sale goes on without the staff's.
    has_keys: Option<Monitor>,
}

impl KeySet {
    pub(super) fn start(
        url: reqwest::Url,
        rules: Rules,
        workers: &mut Workers,
    ) -> Result<Arc<Self>, InvalidSettings> {
        let login = rules.login;
        if rules.layout.scopes.is_empty() {
            tracing::info!(keys = login.setting(), "{NO_SCOPE_CLAIM}");
        }
        let task = match login {
            Login::Customers => "jwks",
            Login::Staff => "staff_jwks",
        };
        let set = Arc::new(Self {
            url,
            client: reqwest::Client::builder()
                .user_agent(USER_AGENT)
                .timeout(FETCH_TIMEOUT)
                .build()
                .map_err(InvalidSettings::JwksClient)?,
            rules,
            keys: RwLock::default(),
            last_fetch: Mutex::default(),
            fetching: workers.monitor(task, Need::Optional),
            has_keys: (login == Login::Customers)
                .then(|| workers.monitor("first_keys", Need::Required)),
        });
        let refreshed = Arc::clone(&set);
        workers.tasks.spawn(async move {
            loop {
                if refreshed.refresh().await {
                    tokio::time::sleep(REFRESH_PAUSE).await;
                }
            }
        });
        Ok(set)
    }

    pub(super) async fn verify(self: &Arc<Self>, token: &str) -> Result<Claims, Problem> {
        let keys = || self.keys.read().unwrap_or_else(PoisonError::into_inner);
        let fingerprint = Fingerprint::of(token);
        if let Some(claims) = keys().verified.claims_of(&fingerprint) {
            return Ok(claims);
        }
        let header =
            jsonwebtoken::decode_header(token).map_err(|error| self.rules.refusal(error.kind()))?;
        if !matches!(header.alg, Algorithm::RS256 | Algorithm::ES256) {
            return Err(self.rules.refusal(&ErrorKind::InvalidAlgorithm));
        }
        let check = || {
            let keys = keys();
            let fitting = keys.all.iter().filter(|key| {
                key.algorithm == header.alg
                    && (header.kid.is_none() || key.published.common.key_id == header.kid)
            });
            let mut verdict = None;
            for key in fitting {
                match verdict.insert(key.verifier.decode(token)) {
                    Err(error) if *error.kind() == ErrorKind::InvalidSignature => {}
                    _ => break,
                }
            }
            let claims = self.rules.claims(verdict?);
            Some(claims.inspect(|claims| keys.verified.add(fingerprint, claims)))
        };
        // A task of its own, so that a caller who hangs up does not fail the others' fetch.
        let refreshed = || {
            let set = Arc::clone(self);
            tokio::spawn(async move { set.refresh().await })
        };
        match check() {
            Some(verdict) => verdict,
            None if !refreshed().await.unwrap_or(false) => {
                Err(Code::Busy.because("the keys that check tokens cannot be fetched"))
            }
            None => check().unwrap_or_else(|| {
                Err(Code::Unauthenticated.because("the token's kid is not known"))
            }),
        }
    }

    /// Waits for a fetch that began after this call, and says whether it succeeded. Callers share it.
    async fn refresh(&self) -> bool {
        let asked = Instant::now();
        let mut last = self.last_fetch.lock().await;
        match *last {
            Some((began, succeeded)) if began >= asked => return succeeded,
            Some((began, _)) => tokio::time::sleep_until(began + MIN_FETCH_GAP).await,
            None => {}
        }
        let (_, succeeded) = last.insert((Instant::now(), false));
        let fetched = self.fetch().await;
        self.fetching.record(None, &fetched);
        if let (Ok(_), Some(has_keys)) = (&fetched, &self.has_keys) {
            has_keys.record(None, &fetched);
        }
        if let Ok(keys) = fetched {
            let forgotten = self.keys.write().unwrap_or_else(PoisonError::into_inner).replace(keys);
            drop(forgotten);
            *succeeded = true;
        }
        *succeeded
    }

    async fn fetch(&self) -> Result<Vec<Key>, FetchError> {
        /// Each key is read on its own, so that one of an unknown kind spoils no other.
        #[derive(Deserialize)]
        struct Document {
            keys: Vec<serde_json::Value>,
        }

        // The URL may carry a credential.
        let failed =
            |error: reqwest::Error| FetchError::Http(self.rules.login, error.without_url());
        let response = self.client.get(self.url.clone()).send().await;
        let mut response =
            response.and_then(reqwest::Response::error_for_status).map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) =
            response.chunk().await.map_err(failed)?.filter(|_| body.len() < MAX_DOCUMENT_BYTES)
        {
            body.extend_from_slice(&chunk);
        }
        let document: Document =
            serde_json::from_slice(&body).map_err(|_| FetchError::NoKeys(self.rules.login))?;
        let keys: Vec<Key> = document
            .keys
            .into_iter()
            .filter_map(|key| self.key(serde_json::from_value(key).ok()?))
            .collect();
        if keys.is_empty() { Err(FetchError::NoKeys(self.rules.login)) } else { Ok(keys) }
    }

    fn key(&self, jwk: Jwk) -> Option<Key> {
        let algorithm = match &jwk.algorithm {
            _ if jwk.common.public_key_use == Some(PublicKeyUse::Encryption) => return None,
            AlgorithmParameters::RSA(_) => Algorithm::RS256,
            AlgorithmParameters::EllipticCurve(key) if key.curve == EllipticCurve::P256 => {
                Algorithm::ES256
            }
            _ => return None,
        };
        let verifier = self.rules.verifier(algorithm, DecodingKey::from_jwk(&jwk).ok()?);
        Some(Key { published: jwk, algorithm, verifier })
    }
}
