//! A handler names the callers that it takes, and cannot run for any other.

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, StatusCode, header, request::Parts},
};
use percent_encoding::percent_decode;
use seckill_domain::{UserId, till::SecretHash};

use super::{
    Login, NO_SCOPE_CLAIM,
    caller::{Account, Caller, Power},
};
use crate::{
    App,
    problem::{Code, Problem},
};

pub(super) const SECKILL_USER: HeaderName = HeaderName::from_static("seckill-user");

async fn identify(headers: &HeaderMap, app: &App) -> Result<Caller, Problem> {
    let token = bearer(headers)?;
    if let Some(key) = SecretHash::of_key(token) {
        Box::pin(app.tills.account_of(key)).await?;
        return Err(Code::Forbidden.because("a till's key can only redeem and undo"));
    }
    let account = app.auth.verify(token).await?.account;
    if !headers.contains_key(SECKILL_USER) {
        return Ok(Caller::new(account));
    }
    let is_delegate = account.scopes.has("seckill:delegate");
    require(is_delegate, "the header Seckill-User needs the scope seckill:delegate")?;
    app.blocks.check(&account.user).await?;
    // The back end's scopes can make the buyer a member, but its powers do not pass on.
    let (user, scopes) = (named_buyer(headers)?, account.scopes);
    Ok(Caller::Buyer(Account { login: Login::Customers, user, scopes }))
}

/// A buyer must keep to the rate limit, and anyone else must not be blocked.
async fn let_in(caller: &Caller, app: &App) -> Result<(), Problem> {
    match (caller, &app.auth.rate_limit) {
        (Caller::Buyer(buyer), Some(limit)) if !limit.allows(&buyer.user) => {
            Err(Code::RateLimited.into())
        }
        (Caller::Buyer(_), _) => Ok(()),
        (Caller::Staff(account) | Caller::Till(account), _) => {
            crate::request::note_staff();
            app.blocks.check(&account.user).await
        }
    }
}

/// For a route that is open to anyone. It ignores a token that is not valid, and uses none of a
/// buyer's rate limit.
pub(crate) async fn is_admin(headers: &HeaderMap, app: &App) -> bool {
    let Ok(caller) = identify(headers, app).await else { return false };
    caller.has(Power::Admin) && let_in(&caller, app).await.is_ok()
}

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let caller = identify(&parts.headers, app).await?;
        let_in(&caller, app).await.map(|()| caller)
    }
}

pub(crate) struct Buyer(pub Account);

impl FromRequestParts<App> for Buyer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let caller = identify(&parts.headers, app).await?;
        // Staff use no power to buy, so for them too only the gate looks for a block.
        if matches!(caller, Caller::Buyer(_)) {
            let_in(&caller, app).await?;
        }
        caller.as_buyer().cloned().map(Self).ok_or_else(|| {
            Code::Forbidden
                .because("a till, or a token of the staff's login, cannot act as a buyer")
        })
    }
}

/// For the routes of a till, which alone take a till's key.
async fn with_key_or_token(parts: &mut Parts, app: &App) -> Result<Caller, Problem> {
    match SecretHash::of_key(bearer(&parts.headers)?) {
        Some(key) if !parts.headers.contains_key(SECKILL_USER) => {
            let till = Caller::Till(app.tills.account_of(key).await?);
            let_in(&till, app).await.map(|()| till)
        }
        _ => Caller::from_request_parts(parts, app).await,
    }
}

/// Declares an extractor for the callers who have one of some powers.
macro_rules! with_power {
    ($name:ident, $($power:ident)|+, $scope:literal) => {
        with_power!($name, $($power)|+, $scope, Caller::from_request_parts);
    };
    ($name:ident, $($power:ident)|+, $scope:literal, $let_in:path) => {
        pub(crate) struct $name(pub Caller);

        impl FromRequestParts<App> for $name {
            type Rejection = Problem;

            async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
                let caller = $let_in(parts, app).await?;
                if !($(caller.has(Power::$power))||+) {
                    return Err(lacks($scope, &caller));
                }
                Ok(Self(caller))
            }
        }
    };
}

with_power!(Admin, Admin, "seckill:admin");
with_power!(Support, Support, "seckill:support or seckill:admin");
with_power!(Cashier, Pay, "seckill:pay");
with_power!(CashierOrAdmin, Pay | Admin, "seckill:pay or seckill:admin");
with_power!(CashierOrSupport, Pay | Support, "seckill:pay, seckill:support or seckill:admin");
with_power!(Till, Redeem, "seckill:redeem", with_key_or_token);
with_power!(
    TillOrSupport,
    Redeem | Support,
    "seckill:redeem, seckill:support or seckill:admin",
    with_key_or_token
);

fn lacks(scope: &str, caller: &Caller) -> Problem {
    Code::Forbidden.because(match caller.account().scopes.as_lines() {
        "" => {
            format!("this needs the scope {scope}, and the token has no scopes; {NO_SCOPE_CLAIM}")
        }
        _ => format!("this needs the scope {scope}"),
    })
}

pub(crate) fn require(allowed: bool, otherwise: &str) -> Result<(), Problem> {
    if allowed { Ok(()) } else { Err(Code::Forbidden.because(otherwise)) }
}

pub(super) fn bearer(headers: &HeaderMap) -> Result<&str, Problem> {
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
