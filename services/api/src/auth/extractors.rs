//! A handler names the callers that it takes, and cannot run for any other.

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, StatusCode, header, request::Parts},
};
use percent_encoding::percent_decode;
use seckill_domain::UserId;

use super::caller::{Account, Caller, Power};
use crate::{
    App,
    problem::{Code, Problem},
};

const SECKILL_USER: HeaderName = HeaderName::from_static("seckill-user");

/// Who is calling. A route that is open to anyone calls this itself, and uses none of a buyer's
/// rate limit.
pub(crate) async fn identify(headers: &HeaderMap, app: &App) -> Result<Caller, Problem> {
    let account = app.auth.verify(bearer(headers)?).await?.account;
    if !headers.contains_key(SECKILL_USER) {
        return Ok(Caller::new(account));
    }
    let is_delegate = account.scopes.has("seckill:delegate");
    require(is_delegate, "the header Seckill-User needs the scope seckill:delegate")?;
    // The back end's scopes can make the buyer a member, but its powers do not pass on.
    Ok(Caller::Buyer(Account { user: named_buyer(headers)?, ..account }))
}

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        match (identify(&parts.headers, app).await?, &app.auth.rate_limit) {
            (Self::Buyer(buyer), Some(limit)) if !limit.allows(&buyer.user) => {
                Err(Code::RateLimited.into())
            }
            (caller, _) => Ok(caller),
        }
    }
}

pub(crate) struct Buyer(pub Account);

impl FromRequestParts<App> for Buyer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let buyer = Caller::from_request_parts(parts, app).await?.as_buyer().cloned();
        buyer.map(Self).ok_or_else(|| Code::Forbidden.because("a till cannot act as a buyer"))
    }
}

/// Declares an extractor for the callers who have one of some powers.
macro_rules! with_power {
    ($name:ident, $($power:ident)|+, $scope:literal) => {
        pub(crate) struct $name(pub Caller);

        impl FromRequestParts<App> for $name {
            type Rejection = Problem;

            async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
                let caller = Caller::from_request_parts(parts, app).await?;
                require($(caller.has(Power::$power))||+, concat!("this needs the scope ", $scope))?;
                Ok(Self(caller))
            }
        }
    };
}

with_power!(Admin, Admin, "seckill:admin");
with_power!(Support, Support, "seckill:support or seckill:admin");
with_power!(Cashier, Pay, "seckill:pay");
with_power!(CashierOrAdmin, Pay | Admin, "seckill:pay or seckill:admin");
with_power!(Till, Redeem, "seckill:redeem");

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
