//! The caller of a request, as an extractor: a handler that names one cannot run without a token.

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, StatusCode, header, request::Parts},
};
use percent_encoding::percent_decode;
use seckill_domain::{Order, UserId};

use crate::{
    App,
    problem::{Code, Problem},
};

const SECKILL_USER: HeaderName = HeaderName::from_static("seckill-user");

pub(crate) struct Caller {
    pub user: UserId,
    pub is_admin: bool,
    pub takes_payments: bool,
}

impl Caller {
    pub(crate) fn owns(&self, order: &Order) -> bool {
        self.user == order.user_id
    }

    pub(crate) fn may_see(&self, order: &Order) -> bool {
        self.owns(order) || self.is_admin || self.takes_payments
    }
}

impl FromRequestParts<App> for Caller {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        let claims = app.auth.verify(bearer(&parts.headers)?).await?;
        let has = |scope| claims.scopes.iter().any(|one| one == scope);
        let caller = if !parts.headers.contains_key(SECKILL_USER) {
            Self {
                is_admin: has("seckill:admin"),
                takes_payments: has("seckill:pay"),
                user: claims.user,
            }
        } else if has("seckill:delegate") {
            // The back end's own powers do not pass to the buyer that it speaks for.
            Self { user: named_buyer(&parts.headers)?, is_admin: false, takes_payments: false }
        } else {
            return Err(
                Code::Forbidden.because("the header Seckill-User needs the scope seckill:delegate")
            );
        };
        let is_limited = !caller.is_admin && !caller.takes_payments;
        match &app.auth.rate_limit {
            Some(limit) if is_limited && !limit.allows(&caller.user) => {
                Err(Code::RateLimited.into())
            }
            _ => Ok(caller),
        }
    }
}

/// A caller with the scope `seckill:admin`.
pub(crate) struct Admin;

impl FromRequestParts<App> for Admin {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        match Caller::from_request_parts(parts, app).await?.is_admin {
            true => Ok(Self),
            false => Err(Code::Forbidden.because("this needs the scope seckill:admin")),
        }
    }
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
