//! Who is calling, what they may do, and how often.

mod caller;
mod jwks;
mod rate_limit;
mod token;

use std::sync::Arc;

use jsonwebtoken::{Algorithm, DecodingKey, Validation, errors::ErrorKind};
use seckill_telemetry::Health;
use tokio::task::JoinSet;

pub(crate) use caller::{Admin, Caller};
pub use token::{Signer, TokenSettings};

use crate::{
    InvalidSettings, Settings,
    problem::{Code, Problem},
};

pub(crate) struct Authenticator {
    secret: Option<(DecodingKey, Validation)>,
    jwks: Option<Arc<jwks::KeySet>>,
    rate_limit: Option<Arc<rate_limit::RateLimit>>,
}

impl Authenticator {
    pub(crate) fn start(
        settings: &Settings,
        health: &Health,
        workers: &mut JoinSet<()>,
    ) -> Result<Self, InvalidSettings> {
        settings.check()?;
        let tokens = &settings.tokens;
        let secret = tokens.secret()?.map(DecodingKey::from_secret).transpose();
        let secret = secret.map_err(|_| InvalidSettings::ShortSecret)?;
        let jwks =
            settings.jwks_url.as_ref().map(|url| jwks::KeySet::start(url, tokens, health, workers));
        Ok(Self {
            secret: secret.map(|key| (key, tokens.validation(Algorithm::HS256))),
            jwks: jwks.transpose()?,
            rate_limit: rate_limit::RateLimit::start(settings, workers),
        })
    }

    /// The key decides the algorithm, never the token: a public key cannot be passed off as a secret.
    async fn verify(&self, token: &str) -> Result<token::Claims, Problem> {
        if let Some((key, validation)) = &self.secret {
            match jsonwebtoken::decode(token, key, validation) {
                Err(error)
                    if self.jwks.is_some() && *error.kind() == ErrorKind::InvalidAlgorithm => {}
                verdict => return verdict.map(|token| token.claims).map_err(token::refusal),
            }
        }
        match &self.jwks {
            // Boxed, so that the common case does not carry the size of a fetch.
            Some(jwks) => Box::pin(jwks.verify(token)).await,
            None => Err(Code::Unauthenticated.into()),
        }
    }
}
