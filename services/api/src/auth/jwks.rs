//! The identity provider's public keys.
//!
//! They are fetched at the start, every few minutes, and when a token names a key that is not known,
//! but never more than once a second. A failed fetch keeps the keys that there are.

use std::{
    sync::{Arc, PoisonError, RwLock},
    time::Duration,
};

use jsonwebtoken::{
    Algorithm, DecodingKey, Validation,
    jwk::{AlgorithmParameters, EllipticCurve, Jwk, PublicKeyUse},
};
use seckill_telemetry::{Health, Monitor, Need};
use secrecy::{ExposeSecret, SecretString};
use serde::Deserialize;
use tokio::{sync::Mutex, task::JoinSet, time::Instant};

use super::token::{self, Claims, TokenSettings};
use crate::{
    InvalidSettings,
    problem::{Code, Problem},
};

/// How long a key that the provider has withdrawn may still be accepted.
const REFRESH_PAUSE: Duration = Duration::from_secs(300);
const MIN_FETCH_GAP: Duration = Duration::from_secs(1);
const FETCH_TIMEOUT: Duration = Duration::from_secs(3);
const MAX_DOCUMENT_BYTES: usize = 1 << 20;

#[derive(Debug, thiserror::Error)]
enum FetchError {
    #[error("cannot fetch SECKILL_JWKS_URL")]
    Http(#[source] reqwest::Error),
    #[error("SECKILL_JWKS_URL does not give a JSON Web Key Set with an RS256 or ES256 key")]
    NoKeys,
}

struct Key {
    id: Option<String>,
    algorithm: Algorithm,
    key: DecodingKey,
    validation: Validation,
}

pub(super) struct KeySet {
    client: reqwest::Client,
    url: reqwest::Url,
    settings: TokenSettings,
    keys: RwLock<Vec<Key>>,
    /// When the last fetch began, and whether it succeeded.
    last_fetch: Mutex<Option<(Instant, bool)>>,
    fetching: Monitor,
    has_keys: Monitor,
}

impl KeySet {
    pub(super) fn start(
        url: &SecretString,
        settings: &TokenSettings,
        health: &Health,
        workers: &mut JoinSet<()>,
    ) -> Result<Arc<Self>, InvalidSettings> {
        let url = reqwest::Url::parse(url.expose_secret().trim()).ok();
        let set = Arc::new(Self {
            url: url
                .filter(|url| matches!(url.scheme(), "http" | "https"))
                .ok_or(InvalidSettings::JwksUrl)?,
            client: reqwest::Client::builder()
                .timeout(FETCH_TIMEOUT)
                .build()
                .map_err(InvalidSettings::JwksClient)?,
            settings: settings.clone(),
            keys: RwLock::default(),
            last_fetch: Mutex::default(),
            fetching: health.monitor("api", "jwks", Need::Optional),
            has_keys: health.monitor("api", "first_keys", Need::Required),
        });
        let refreshed = Arc::clone(&set);
        workers.spawn(async move {
            loop {
                if refreshed.refresh().await {
                    tokio::time::sleep(REFRESH_PAUSE).await;
                }
            }
        });
        Ok(set)
    }

    pub(super) async fn verify(self: &Arc<Self>, token: &str) -> Result<Claims, Problem> {
        let header = jsonwebtoken::decode_header(token).map_err(token::refusal)?;
        if !matches!(header.alg, Algorithm::RS256 | Algorithm::ES256) {
            return Err(token::refusal(jsonwebtoken::errors::ErrorKind::InvalidAlgorithm.into()));
        }
        let check = || {
            let keys = self.keys.read().unwrap_or_else(PoisonError::into_inner);
            let fitting = keys.iter().filter(|key| {
                key.algorithm == header.alg && (header.kid.is_none() || key.id == header.kid)
            });
            let mut verdict = None;
            for key in fitting {
                match verdict.insert(jsonwebtoken::decode(token, &key.key, &key.validation)) {
                    Err(error)
                        if *error.kind() == jsonwebtoken::errors::ErrorKind::InvalidSignature => {}
                    _ => break,
                }
            }
            verdict.map(|verdict| verdict.map(|token| token.claims).map_err(token::refusal))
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
        if fetched.is_ok() {
            self.has_keys.record(None, &fetched);
        }
        if let Ok(keys) = fetched {
            *self.keys.write().unwrap_or_else(PoisonError::into_inner) = keys;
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
        let failed = |error: reqwest::Error| FetchError::Http(error.without_url());
        let response = self.client.get(self.url.clone()).send().await;
        let mut response =
            response.and_then(reqwest::Response::error_for_status).map_err(failed)?;
        let mut body = Vec::new();
        while let Some(chunk) =
            response.chunk().await.map_err(failed)?.filter(|_| body.len() < MAX_DOCUMENT_BYTES)
        {
            body.extend_from_slice(&chunk);
        }
        let document: Document = serde_json::from_slice(&body).map_err(|_| FetchError::NoKeys)?;
        let keys: Vec<Key> = document
            .keys
            .into_iter()
            .filter_map(|key| self.key(serde_json::from_value(key).ok()?))
            .collect();
        if keys.is_empty() { Err(FetchError::NoKeys) } else { Ok(keys) }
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
        let (key, validation) =
            (DecodingKey::from_jwk(&jwk).ok()?, self.settings.validation(algorithm));
        Some(Key { id: jwk.common.key_id, algorithm, key, validation })
    }
}
