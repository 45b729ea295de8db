//! What a token must say, and how to sign one with the shared secret.

use std::time::Duration;

use jsonwebtoken::{Algorithm, EncodingKey, Header, Validation, errors::ErrorKind};
use seckill_domain::UserId;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};

use crate::{
    InvalidSettings,
    input::LooseId,
    problem::{Code, Problem},
};

/// RFC 7518 asks for a key as long as the hash. A shorter one can be guessed from any token.
const MIN_SECRET_BYTES: usize = 32;
const CLOCK_SKEW_SECONDS: u64 = 5;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "tokens")]
#[command(next_help_heading = "Tokens")]
pub struct TokenSettings {
    /// Shared secret of HS256 tokens, at least 32 bytes
    #[arg(long, env = "SECKILL_JWT_SECRET", hide_env_values = true, value_name = "SECRET")]
    pub jwt_secret: Option<SecretString>,

    /// The `iss` that tokens must have
    #[arg(long, env = "SECKILL_JWT_ISSUER", value_name = "ISSUER")]
    pub jwt_issuer: Option<String>,

    /// The `aud` that tokens must have. Without it, a token that has an `aud` is refused
    #[arg(long, env = "SECKILL_JWT_AUDIENCE", value_name = "AUDIENCE")]
    pub jwt_audience: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Claims {
    pub sub: LooseId<UserId>,
    pub scope: Option<String>,
}

impl TokenSettings {
    pub(crate) fn secret(&self) -> Result<Option<&[u8]>, InvalidSettings> {
        // A secret read from a file often ends in a line break that its owner does not mean.
        let secret = self
            .jwt_secret
            .as_ref()
            .map(|secret| secret.expose_secret().trim_end_matches(['\r', '\n']));
        match secret {
            Some(secret) if secret.len() < MIN_SECRET_BYTES => Err(InvalidSettings::ShortSecret),
            _ => Ok(secret.map(str::as_bytes)),
        }
    }

    pub(super) fn validation(&self, algorithm: Algorithm) -> Validation {
        let mut validation = Validation::new(algorithm);
        validation.leeway = CLOCK_SKEW_SECONDS;
        validation.validate_nbf = true;
        // Unless a claim is required, a token without it passes its check.
        if let Some(issuer) = &self.jwt_issuer {
            validation.set_issuer(&[issuer]);
            validation.required_spec_claims.insert("iss".into());
        }
        if let Some(audience) = &self.jwt_audience {
            validation.set_audience(&[audience]);
            validation.required_spec_claims.insert("aud".into());
        }
        validation
    }
}

/// Says what is wrong with a token, and never repeats any of it.
pub(super) fn refusal(error: jsonwebtoken::errors::Error) -> Problem {
    Code::Unauthenticated.because(match error.kind() {
        ErrorKind::ExpiredSignature => "the token has expired".into(),
        ErrorKind::ImmatureSignature => "the token's nbf is in the future".into(),
        ErrorKind::InvalidSignature => "the token's signature is wrong".into(),
        ErrorKind::InvalidAlgorithm => "the api has no key for the token's algorithm".into(),
        ErrorKind::InvalidIssuer => "the token's iss is not SECKILL_JWT_ISSUER".into(),
        ErrorKind::InvalidAudience => "the token's aud is not SECKILL_JWT_AUDIENCE".into(),
        ErrorKind::MissingRequiredClaim(claim) => format!("the token has no {claim}"),
        _ => {
            "the token is not a signed JWT whose sub is a user id and whose scope, if any, is text"
                .to_owned()
        }
    })
}

/// Signs tokens that an api with the same settings accepts.
pub struct Signer {
    key: EncodingKey,
    settings: TokenSettings,
}

impl Signer {
    pub fn new(settings: &TokenSettings) -> Result<Self, InvalidSettings> {
        let secret = settings.secret()?.ok_or(InvalidSettings::NoSecret)?;
        let key = EncodingKey::from_secret(secret).map_err(|_| InvalidSettings::ShortSecret)?;
        Ok(Self { key, settings: settings.clone() })
    }

    pub fn sign(&self, user: &UserId, scope: Option<&str>, valid_for: Duration) -> String {
        #[derive(Serialize)]
        struct Signed<'a> {
            sub: &'a UserId,
            exp: u64,
            #[serde(skip_serializing_if = "Option::is_none")]
            scope: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            iss: Option<&'a str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            aud: Option<&'a str>,
        }

        let exp = jsonwebtoken::get_current_timestamp().saturating_add(valid_for.as_secs());
        let (iss, aud) =
            (self.settings.jwt_issuer.as_deref(), self.settings.jwt_audience.as_deref());
        jsonwebtoken::encode(
            &Header::default(),
            &Signed { sub: user, exp, scope, iss, aud },
            &self.key,
        )
        .expect("an HMAC key signs any claims")
    }
}
