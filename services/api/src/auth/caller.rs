//! The caller of a request, as an extractor: a handler that names one cannot run without a token.

use std::convert::Infallible;

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, StatusCode, header, request::Parts},
};
use percent_encoding::percent_decode;
use seckill_domain::{Order, Scopes, UserId, history::Actor};

use crate::{
    App,
    problem::{Code, Problem},
};

const ADMIN: &str = "seckill:admin";
const SECKILL_USER: HeaderName = HeaderName::from_static("seckill-user");

pub(crate) struct Caller {
    pub user: UserId,
    pub is_admin: bool,
    /// An admin may do all that support may.
    pub is_support: bool,
    pub takes_payments: bool,
    pub redeems: bool,
    /// The scopes decide who is a member. A delegate's own scopes count for the buyer that it
    /// names.
    pub scopes: Scopes,
}

impl Caller {
    pub(crate) fn owns(&self, order: &Order) -> bool {
        self.user == order.user_id
    }

    pub(crate) fn may_see(&self, order: &Order) -> bool {
        self.owns(order) || self.is_support || self.takes_payments
    }

    pub(crate) fn actor(&self) -> Actor {
        if self.is_staff() {
            Actor::Staff(self.user.clone())
        } else {
            Actor::Buyer(self.user.clone())
        }
    }

    fn is_staff(&self) -> bool {
        self.is_support || self.takes_payments || self.redeems
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let claims = app.auth.verify(bearer(&parts.headers)?).await?;
        let scopes: Scopes = claims.scopes.iter().map(String::as_str).collect();
        let names_buyer = parts.headers.contains_key(SECKILL_USER);
        if names_buyer && !scopes.has("seckill:delegate") {
            return Err(
                Code::Forbidden.because("the header Seckill-User needs the scope seckill:delegate")
            );
        }
        // The back end's own powers do not pass to the buyer that it speaks for.
        let has = |scope| !names_buyer && scopes.has(scope);
        let caller = Self {
            user: if names_buyer { named_buyer(&parts.headers)? } else { claims.user },
            is_admin: has(ADMIN),
            is_support: has(ADMIN) || has("seckill:support"),
            takes_payments: has("seckill:pay"),
            redeems: has("seckill:redeem"),
            scopes,
        };
        match &app.auth.rate_limit {
            Some(limit) if !caller.is_staff() && !limit.allows(&caller.user) => {
                Err(Code::RateLimited.into())
            }
            _ => Ok(caller),
        }
    }
}

/// Declares an extractor for the callers who have a power.
macro_rules! power {
    ($name:ident, $field:ident, $scope:literal) => {
        pub(crate) struct $name(pub Caller);

        impl FromRequestParts<App> for $name {
            type Rejection = Problem;

            async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
                let caller = Caller::from_request_parts(parts, app).await?;
                require(caller.$field, concat!("this needs the scope ", $scope))
                    .map(|()| Self(caller))
            }
        }
    };
}

power!(Admin, is_admin, "seckill:admin");
power!(Support, is_support, "seckill:support or seckill:admin");
power!(Till, redeems, "seckill:redeem");

/// For a route that is open to anyone, and so ignores a token that is not valid.
pub(crate) struct IsAdmin(pub bool);

impl FromRequestParts<App> for IsAdmin {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Infallible> {
        let Some(token) =
            bearer(&parts.headers).ok().filter(|_| !parts.headers.contains_key(SECKILL_USER))
        else {
            return Ok(Self(false));
        };
        let claims = app.auth.verify(token).await;
        Ok(Self(claims.is_ok_and(|claims| claims.scopes.iter().any(|scope| scope == ADMIN))))
    }
}

pub(crate) fn require(allowed: bool, otherwise: &str) -> Result<(), Problem> {
    if allowed { Ok(()) } else { Err(Code::Forbidden.because(otherwise)) }
}

fn bearer(headers: &HeaderMap) -> Result<&str, Problem> {
    let credentials =
        headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    match credentials {
        Some((scheme, token)) if scheme.eq_ignore_ascii_case("bearer") => Ok(token.trim()),
        _ => Err(Code::Unauthenticated.because("send the header Authorization: Bearer TOKEN")),
    }
}

fn named_buyer(headers: &HeaderMap) -> Result<UserId, Problem> {
    let invalid = |cause: &dyn std::fmt::Display| {
        Problem::invalid(StatusCode::BAD_REQUEST, "Seckill-User", cause)
    };
    let mut values = headers.get_all(SECKILL_USER).into_iter();
    let (Some(value), None) = (values.next(), values.next()) else {
        return Err(invalid(&"the header is given more than once"));
    };
    let text = percent_decode(value.as_bytes()).decode_utf8();
    text.map_err(|_| invalid(&"expected percent-encoded UTF-8"))?
        .parse()
        .map_err(|error| invalid(&error))
}
