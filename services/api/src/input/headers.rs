//! The request headers that change an answer: `Prefer`, `Via`, `If-Match` and the `Accept` family.

use std::{convert::Infallible, time::Duration};

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, Version, header, request::Parts},
};

use crate::request;

const MAX_WAIT_SECONDS: u64 = 30;
const PREFER: HeaderName = HeaderName::from_static("prefer");

/// The comma-separated items of every header of this name.
fn items(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let values = headers.get_all(name).into_iter().filter_map(|value| value.to_str().ok());
    values.flat_map(|value| value.split(',')).map(str::trim)
}

/// How long the caller will wait, by `Prefer: wait=N`. RFC 7240 has a server ignore what it cannot
/// honour, so a longer wait is shortened and anything else means no wait. A route that takes this
/// answers with `Preference-Applied`.
#[derive(utoipa::IntoParams)]
#[into_params(names("Prefer"), parameter_in = Header)]
pub(crate) struct Wait(
    /// `wait=N` waits up to N seconds, at most 30, while the order is `reserved` or the entry is `waiting`.
    /// An api with too many such requests answers at once, with `Retry-After`.
    /// A route that needs a confirmed order confirms it first, also while Kafka is down.
    #[param(value_type = Option<String>, nullable = false, example = "wait=5")]
    pub Duration,
);

impl<S: Sync> FromRequestParts<S> for Wait {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let seconds =
            items(&parts.headers, PREFER).flat_map(|item| item.split(';')).find_map(|preference| {
                let (name, value) = preference.split_once('=')?;
                name.trim()
                    .eq_ignore_ascii_case("wait")
                    .then(|| value.trim().trim_matches('"').parse::<u64>().ok())?
            });
        let seconds = seconds.unwrap_or(0).min(MAX_WAIT_SECONDS);
        request::grant_wait(seconds);
        Ok(Self(Duration::from_secs(seconds)))
    }
}

/// Describes the header that `auth::IdentifiedBuyer` reads.
#[derive(utoipa::IntoParams)]
#[into_params(names("Seckill-Identity"), parameter_in = Header)]
#[expect(dead_code, reason = "it is only for the OpenAPI document")]
pub(crate) struct IdentityHeader(
    /// With `Seckill-User`: the buyer's values for the voucher's `one_per`, in percent-encoded UTF-8. It has
    /// the form `phone_number=%2B4915100000`, with `&` between several.
    #[param(value_type = Option<String>, nullable = false)]
    String,
);

/// The form in which the caller wants a list.
pub(crate) enum ListForm {
    Page,
    Csv {
        /// Whether a chunked answer is still chunked when it reaches the caller. HTTP/1.0 has no
        /// chunks. This request may use that version, or `Via` may show that an earlier hop did.
        takes_chunks: bool,
    },
}

impl<S: Sync> FromRequestParts<S> for ListForm {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let is_old = |hop: &str| matches!(hop.split(' ').next(), Some("1.0" | "HTTP/1.0"));
        let has_old_hop = items(&parts.headers, header::VIA).any(is_old);
        let takes_chunks = parts.version >= Version::HTTP_11 && !has_old_hop;
        Ok(if prefers(&parts.headers, "text/csv") {
            Self::Csv { takes_chunks }
        } else {
            Self::Page
        })
    }
}

/// The revisions that `If-Match` names, or `None` if any will do. A weak tag counts, because proxies
/// that compress weaken the tags that they pass on.
pub(crate) fn if_match(headers: &HeaderMap) -> Option<Vec<i64>> {
    let tags = || items(headers, header::IF_MATCH);
    let revision = |tag: &str| tag.trim_start_matches("W/").trim_matches('"').parse().ok();
    (headers.contains_key(header::IF_MATCH) && !tags().any(|tag| tag == "*"))
        .then(|| tags().filter_map(revision).collect())
}

/// Whether `Accept` asks for `media_type` rather than for JSON.
pub(crate) fn prefers(headers: &HeaderMap, media_type: &str) -> bool {
    let offer = |media: &str| {
        [media_type, "application/json"].into_iter().find(|known| media.eq_ignore_ascii_case(known))
    };
    most_wanted(headers, header::ACCEPT, offer) == Some(media_type)
}

/// Of the items that `offer` recognises, the first with the highest `q`.
pub(crate) fn most_wanted<T>(
    headers: &HeaderMap,
    name: HeaderName,
    offer: impl Fn(&str) -> Option<T>,
) -> Option<T> {
    let mut best = (0.0, None);
    for item in items(headers, name) {
        let mut parts = item.split(';').map(str::trim);
        let offered = parts.next().and_then(&offer);
        let weight =
            parts.find_map(|part| part.strip_prefix(['q', 'Q'])?.strip_prefix('=')?.parse().ok());
        let weight = weight.map_or(1.0, |weight: f32| weight.min(1.0));
        if offered.is_some() && weight > best.0 {
            best = (weight, offered);
        }
    }
    best.1
}
