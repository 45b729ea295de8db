//! A second login service, for staff and back ends. With it, the customers' login grants no powers.
//! Its users are never customers, even where the two logins use the same id.
//!
//! A token's own `iss` and `aud` choose the login that checks it. So a token is never tried against
//! both, even where the two share their keys, and an outage of one login does not touch the other.

use secrecy::SecretString;
use serde::Deserialize;

use super::{
    Login,
    claims::{ClaimName, Layout, OneOrMany},
    rules::Rules,
};
use crate::{InvalidSettings, Settings};

#[derive(Debug, Clone, Default, clap::Args)]
#[group(id = "staff")]
#[command(next_help_heading = "Staff login")]
pub struct StaffSettings {
    /// The public keys of the staff's login. With it, tokens from SECKILL_JWKS_URL lose their seckill: scopes
    #[arg(long, env = "SECKILL_STAFF_JWKS_URL", hide_env_values = true, value_name = "URL")]
    pub staff_jwks_url: Option<SecretString>,

    /// The `iss` of the staff's tokens
    #[arg(long, env = "SECKILL_STAFF_JWT_ISSUER", value_name = "ISSUER")]
    pub staff_jwt_issuer: Option<String>,

    /// The `aud` that the staff's tokens must have. Without it, one that has an `aud` is refused
    #[arg(long, env = "SECKILL_STAFF_JWT_AUDIENCE", value_name = "AUDIENCE")]
    pub staff_jwt_audience: Option<String>,

    /// The claim with the user id, if it is not SECKILL_JWT_USER_CLAIM
    #[arg(long, env = "SECKILL_STAFF_JWT_USER_CLAIM", value_name = "CLAIM")]
    pub staff_jwt_user_claim: Option<ClaimName>,

    /// The claims with the scopes, if they are not SECKILL_JWT_SCOPE_CLAIM
    #[arg(
        long,
        env = "SECKILL_STAFF_JWT_SCOPE_CLAIM",
        value_delimiter = ',',
        value_name = "CLAIMS"
    )]
    pub staff_jwt_scope_claim: Vec<ClaimName>,
}

impl StaffSettings {
    /// Refuses settings under which a customer's token could pass for a staff token.
    pub(crate) fn check(&self, all: &Settings) -> Result<(), InvalidSettings> {
        if self.staff_jwks_url.is_none() {
            let given = [
                ("SECKILL_STAFF_JWT_ISSUER", self.staff_jwt_issuer.is_some()),
                ("SECKILL_STAFF_JWT_AUDIENCE", self.staff_jwt_audience.is_some()),
                ("SECKILL_STAFF_JWT_USER_CLAIM", self.staff_jwt_user_claim.is_some()),
                ("SECKILL_STAFF_JWT_SCOPE_CLAIM", !self.staff_jwt_scope_claim.is_empty()),
            ];
            let stray = given.into_iter().find(|(_, is_given)| *is_given);
            return stray.map_or(Ok(()), |(name, _)| Err(InvalidSettings::NoStaffJwksUrl(name)));
        }
        if self.staff_jwt_issuer.is_none() {
            return Err(InvalidSettings::NoStaffIssuer);
        }
        let shares_issuer =
            all.jwks_url.is_some() && all.tokens.jwt_issuer == self.staff_jwt_issuer;
        let has_own_audience =
            self.staff_jwt_audience.is_some() && self.staff_jwt_audience != all.tokens.jwt_audience;
        match shares_issuer && !has_own_audience {
            true => Err(InvalidSettings::StaffLikeCustomers),
            false => Ok(()),
        }
    }

    pub(super) fn rules(&self, customers: &Rules) -> Rules {
        let usual = customers.layout.clone();
        let own_scopes = Some(self.staff_jwt_scope_claim.clone()).filter(|all| !all.is_empty());
        Rules {
            login: Login::Staff,
            issuer: self.staff_jwt_issuer.clone(),
            audience: self.staff_jwt_audience.clone(),
            layout: Layout {
                user: self.staff_jwt_user_claim.clone().unwrap_or(usual.user),
                scopes: own_scopes.unwrap_or(usual.scopes),
                scope_prefix: usual.scope_prefix,
            },
        }
    }
}

/// Whether the token says that it is from the staff's login. This only chooses who checks it.
pub(super) fn is_for_staff(token: &str, staff: &Rules, customers: &Rules) -> bool {
    #[derive(Deserialize)]
    struct Address {
        iss: Option<OneOrMany>,
        aud: Option<OneOrMany>,
    }

    let names = |claim: &Option<OneOrMany>, wanted: &String| match claim {
        Some(OneOrMany::One(one)) => one == wanted,
        Some(OneOrMany::Many(many)) => many.contains(wanted),
        None => false,
    };
    let Ok(Address { iss, aud }) = jsonwebtoken::dangerous::insecure_decode_claims(token) else {
        return false;
    };
    let issuer_decides = customers.issuer != staff.issuer;
    staff.issuer.as_ref().is_some_and(|issuer| names(&iss, issuer))
        && (issuer_decides || staff.audience.as_ref().is_none_or(|audience| names(&aud, audience)))
}
