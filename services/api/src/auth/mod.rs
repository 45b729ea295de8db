//! Who is calling, what they may do, and how often.

mod blocks;
mod caller;
mod claims;
mod extractors;
#[cfg(test)]
mod fuzz;
mod guesses;
mod identity;
mod jwks;
mod rate_limit;
mod rules;
mod staff;
mod tills;
mod token;
mod verified;

use std::sync::Arc;

use jsonwebtoken::{Algorithm, DecodingKey, errors::ErrorKind};

pub(crate) use blocks::Blocks;
pub use caller::STORE_SCOPE;
pub(crate) use caller::{Account, Caller, Power};
pub use claims::ClaimName;
pub(crate) use extractors::{
    Admin, Buyer, Cashier, CashierOrAdmin, CashierOrSupport, Support, Till, TillOrSupport,
    is_admin, require,
};
pub(crate) use guesses::Guesses;
pub(crate) use identity::IdentifiedBuyer;
pub(crate) use jwks::Login;
pub use staff::StaffSettings;
pub(crate) use tills::Tills;
pub use token::{Signer, TokenSettings};

use self::{
    claims::Claims,
    jwks::KeySet,
    rules::{Rules, Verifier},
};
use crate::{InvalidSettings, Settings, problem::Problem, workers::Workers};

/// The prefix of every scope that gives more than a buyer's rights.
const POWERS: &str = "seckill:";
const NO_SCOPE_CLAIM: &str = "a login service's tokens have scopes only in the claims that SECKILL_JWT_SCOPE_CLAIM or SECKILL_STAFF_JWT_SCOPE_CLAIM names";

pub(crate) struct Authenticator {
    /// For the tokens that the shared secret signs.
    rules: Rules,
    secret: Option<Verifier>,
    customers: Option<Arc<KeySet>>,
    staff: Option<Arc<KeySet>>,
    rate_limit: Option<Arc<rate_limit::RateLimit>>,
}

impl Authenticator {
    pub(crate) fn start(
        settings: &Settings,
        workers: &mut Workers,
    ) -> Result<Self, InvalidSettings> {
        settings.check()?;
        let (rules, customers) = (settings.tokens.rules_for_secret(), settings.tokens.rules());
        let secret = settings.tokens.secret()?.map(DecodingKey::from_secret).transpose();
        let secret = secret.map_err(|_| InvalidSettings::ShortSecret)?;
        let mut key_set = |rules: Rules| {
            let url = rules.login.url(settings)?;
            url.map(|url| KeySet::start(url, rules, workers)).transpose()
        };
        Ok(Self {
            secret: secret.map(|key| rules.verifier(Algorithm::HS256, key)),
            staff: key_set(settings.staff.rules(&customers))?,
            customers: key_set(customers)?,
            rate_limit: rate_limit::RateLimit::start(settings, workers),
            rules,
        })
    }

    pub(crate) fn has_staff_login(&self) -> bool {
        self.staff.is_some()
    }

    /// The key decides the algorithm, never the token: a public key cannot be passed off as a secret.
    async fn verify(&self, token: &str) -> Result<Claims, Problem> {
        match self.secret.as_ref().map(|secret| secret.decode(token)) {
            Some(Err(error)) if *error.kind() == ErrorKind::InvalidAlgorithm => {}
            Some(decoded) => return self.rules.claims(decoded),
            None => {}
        }
        // Boxed, so that the large future of a key fetch does not make every request's future
        // larger.
        Box::pin(self.verify_with_public_keys(token)).await
    }

    async fn verify_with_public_keys(&self, token: &str) -> Result<Claims, Problem> {
        match (&self.customers, &self.staff) {
            (None, None) => Err(self.rules.refusal(&ErrorKind::InvalidAlgorithm)),
            (Some(only), None) | (None, Some(only)) => only.verify(token).await,
            (_, Some(staff)) if staff::is_for_staff(token, &staff.rules, &self.rules) => {
                staff.verify(token).await
            }
            (Some(customers), Some(_)) => {
                let mut claims = customers.verify(token).await?;
                let scopes = claims.account.scopes.as_lines().split_terminator('\n');
                claims.account.scopes = scopes.filter(|scope| !scope.starts_with(POWERS)).collect();
                Ok(claims)
            }
        }
    }
}
