//! The id in a path, and the parameters in a query.

use std::str::FromStr;

use axum::{
    extract::{FromRequestParts, Path, Query},
    http::{StatusCode, request::Parts},
};
use seckill_domain::{
    InvalidId, OrderId, UserId, VoucherId, redemption::RedemptionId, till::TillId,
};
use serde::{Deserialize, de::DeserializeOwned};

use crate::problem::{Code, Problem};

const MAX_PAGE: usize = 1_000;

/// The route's one path parameter.
pub(crate) struct IdInPath<T>(pub T);

pub(crate) trait PathId: FromStr {
    /// The answer when the path holds no such id.
    fn refusal() -> Problem;
}

impl PathId for VoucherId {
    fn refusal() -> Problem {
        Code::VoucherNotFound.because(InvalidId::Voucher)
    }
}

impl PathId for OrderId {
    fn refusal() -> Problem {
        Code::OrderNotFound.because(InvalidId::Order)
    }
}

impl PathId for RedemptionId {
    fn refusal() -> Problem {
        Code::RedemptionNotFound.because(InvalidId::Redemption)
    }
}

impl PathId for TillId {
    fn refusal() -> Problem {
        Code::TillNotFound.because(InvalidId::Till)
    }
}

impl PathId for UserId {
    fn refusal() -> Problem {
        Problem::invalid(StatusCode::BAD_REQUEST, "user_id", InvalidId::User)
    }
}

impl<S: Send + Sync, T: PathId> FromRequestParts<S> for IdInPath<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Problem> {
        let text = Path::<String>::from_request_parts(parts, state).await.ok();
        text.and_then(|text| text.parse().ok()).map(Self).ok_or_else(T::refusal)
    }
}

/// The query's parameters.
pub(crate) struct Params<T>(pub T);

impl<S: Sync, T: DeserializeOwned> FromRequestParts<S> for Params<T> {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Problem> {
        Query::try_from_uri(&parts.uri).map(|Query(params)| Self(params)).map_err(|rejection| {
            // The cause reads "parameter: what is wrong with it".
            let cause =
                std::error::Error::source(&rejection).map(ToString::to_string).unwrap_or_default();
            let (field, cause) = cause.split_once(": ").unwrap_or(("query", &cause));
            Problem::invalid(StatusCode::BAD_REQUEST, field, cause)
        })
    }
}

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct PageSize(pub usize);

impl Default for PageSize {
    fn default() -> Self {
        Self(100)
    }
}

impl TryFrom<String> for PageSize {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let size = text.parse().ok().filter(|size| (1..=MAX_PAGE).contains(size));
        size.map(Self).ok_or_else(|| format!("expected a whole number from 1 to {MAX_PAGE}"))
    }
}
