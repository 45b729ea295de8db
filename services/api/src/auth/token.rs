//! The settings for tokens, and signing one with the shared secret.

use std::time::Duration;

use jsonwebtoken::{EncodingKey, Header};
use seckill_domain::UserId;
use secrecy::{ExposeSecret, SecretString};
use serde_json::{Map, Value};

use super::{
    Login,
    claims::{ClaimName, Layout},
    rules::Rules,
};
use crate::InvalidSettings;

/// RFC 7518 asks for a key as long as the hash. A shorter one can be guessed from any token.
const MIN_SECRET_BYTES: usize = 32;

#[derive(Debug, Clone, clap::Args)]
#[group(id = "tokens")]
#[command(next_help_heading = "Tokens")]
pub struct TokenSettings {
    /// Shared secret of HS256 tokens, at least 32 bytes
    #[arg(long, env = "SECKILL_JWT_SECRET", hide_env_values = true, value_name = "SECRET")]
    pub jwt_secret: Option<SecretString>,

    /// The `iss` that tokens must have. It is required with SECKILL_JWKS_URL
    #[arg(long, env = "SECKILL_JWT_ISSUER", value_name = "ISSUER")]
    pub jwt_issuer: Option<String>,

    /// The `aud` that tokens must have. Without it, a token that has an `aud` is refused
    #[arg(long, env = "SECKILL_JWT_AUDIENCE", value_name = "AUDIENCE")]
    pub jwt_audience: Option<String>,

    /// The claim with the user id. A dot leads into an object
    #[arg(long, env = "SECKILL_JWT_USER_CLAIM", default_value = "sub", value_name = "CLAIM")]
    pub jwt_user_claim: ClaimName,

    /// The claims with the scopes, such as realm_access.roles, with commas between. Without it, only
    /// tokens signed with the shared secret have scopes, in `scope`
    #[arg(long, env = "SECKILL_JWT_SCOPE_CLAIM", value_delimiter = ',', value_name = "CLAIMS")]
    pub jwt_scope_claim: Vec<ClaimName>,

    /// Text to drop from the start of a scope, such as Cognito's resource server and its slash
    #[arg(long, env = "SECKILL_JWT_SCOPE_PREFIX", value_name = "PREFIX")]
    pub jwt_scope_prefix: Option<String>,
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

    /// Only the shop has the secret, so nobody else decides what is in such a token's `scope`.
    pub(super) fn rules_for_secret(&self) -> Rules {
        let mut rules = self.rules();
        if rules.layout.scopes.is_empty() {
            rules.layout.scopes.push(ClaimName("scope".into()));
        }
        rules
    }

    /// A login service may write into `scope` whatever a buyer asks for, so no claim is the default.
    pub(super) fn rules(&self) -> Rules {
        Rules {
            login: Login::Customers,
            issuer: self.jwt_issuer.clone(),
            audience: self.jwt_audience.clone(),
            layout: Layout {
                user: self.jwt_user_claim.clone(),
                scopes: self.jwt_scope_claim.clone(),
                scope_prefix: self.jwt_scope_prefix.clone(),
            },
        }
    }
}

/// Signs tokens that an api with the same settings accepts.
pub struct Signer {
    key: EncodingKey,
    rules: Rules,
}

impl Signer {
    pub fn new(settings: &TokenSettings) -> Result<Self, InvalidSettings> {
        let secret = settings.secret()?.ok_or(InvalidSettings::NoSecret)?;
        let key = EncodingKey::from_secret(secret).map_err(|_| InvalidSettings::ShortSecret)?;
        Ok(Self { key, rules: settings.rules_for_secret() })
    }

    pub fn sign(&self, user: &UserId, scope: Option<&str>, valid_for: Duration) -> String {
        let Rules { issuer, audience, layout, .. } = &self.rules;
        let exp = jsonwebtoken::get_current_timestamp().saturating_add(valid_for.as_secs());
        let mut claims = Map::from_iter([("exp".to_owned(), Value::from(exp))]);
        // A name with dots is written as one claim, which the api looks for before a nested one.
        let texts = [
            (Some(layout.user.to_string()), Some(user.as_str())),
            (layout.scopes.first().map(ToString::to_string), scope),
            (Some("iss".into()), issuer.as_deref()),
            (Some("aud".into()), audience.as_deref()),
        ];
        claims.extend(texts.into_iter().filter_map(|(name, text)| Some((name?, text?.into()))));
        jsonwebtoken::encode(&Header::default(), &claims, &self.key)
            .expect("an HMAC key signs any claims")
    }
}
