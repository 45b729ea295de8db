//! The values by which a voucher's `one_per` knows a person: from the buyer's token, or from the back end
//! that acts for them. No message here repeats a value.

use std::collections::BTreeMap;

use axum::{
    extract::FromRequestParts,
    http::{HeaderMap, HeaderName, StatusCode, request::Parts},
};
use percent_encoding::percent_decode;
use seckill_domain::limits::Identity;
use serde_json::value::RawValue;

use super::{
    Account, Buyer,
    claims::{Object, find},
    extractors::{SECKILL_USER, bearer},
    require,
};
use crate::{App, input::LooseId, problem::Problem};

const SECKILL_IDENTITY: HeaderName = HeaderName::from_static("seckill-identity");

/// A buyer who asks for an order or a place in a line.
pub(crate) struct IdentifiedBuyer(pub Account, pub Identity);

impl FromRequestParts<App> for IdentifiedBuyer {
    type Rejection = Problem;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self, Problem> {
        // This verifies the token, and its right to name a buyer.
        let Buyer(account) = Buyer::from_request_parts(parts, app).await?;
        let headers = &parts.headers;
        if headers.contains_key(SECKILL_USER) {
            // The claims of a back end's token are about the back end, and so never count.
            let given = serde_json::json!(from_header(headers)?).to_string();
            return Ok(Self(account, Identity::new(move |names| values(&given, names))));
        }
        require(
            !headers.contains_key(SECKILL_IDENTITY),
            "the header Seckill-Identity is only for a back end that names its buyer in Seckill-User",
        )?;
        // Few vouchers ask, so the token is decoded a second time only for those.
        let token = Box::<str>::from(bearer(headers)?);
        let read = move |names: &[String]| {
            jsonwebtoken::dangerous::insecure_decode_claims::<Box<RawValue>>(&*token)
                .map(|claims| values(claims.get(), names))
                .unwrap_or_default()
        };
        Ok(Self(account, Identity::new(read)))
    }
}

/// A claim counts if it is text or an integer, and its companion `NAME_verified` does not deny it.
pub(super) fn values(claims: &str, names: &[String]) -> Vec<Option<String>> {
    let claims: Object<'_> = serde_json::from_str(claims).unwrap_or_default();
    let value = |name: &String| {
        // Some login services write the flag as text or as a number.
        let is_verified = find(&claims, &format!("{name}_verified")).is_none_or(|flag| {
            let flag = flag.get().trim_matches('"').trim();
            flag.eq_ignore_ascii_case("true") || flag == "1"
        });
        let LooseId(value) = serde_json::from_str(find(&claims, name)?.get()).ok()?;
        is_verified.then_some(value)
    };
    names.iter().map(value).collect()
}

/// A plus stays a plus. It is part of most phone numbers, and a caller may have forgotten to encode it.
pub(super) fn from_header(headers: &HeaderMap) -> Result<BTreeMap<String, String>, Problem> {
    let invalid = |cause| Problem::invalid(StatusCode::BAD_REQUEST, "Seckill-Identity", cause);
    let decode = |part: &[u8]| match percent_decode(part).decode_utf8() {
        Ok(text) => Ok(text.trim().to_owned()),
        Err(_) => Err(invalid("expected percent-encoded UTF-8")),
    };
    let mut lines = headers.get_all(SECKILL_IDENTITY).into_iter();
    let (line, None) = (lines.next(), lines.next()) else {
        return Err(invalid("the header is given more than once"));
    };
    let pairs = line.into_iter().flat_map(|line| line.as_bytes().split(|byte| *byte == b'&'));
    let mut claims = BTreeMap::new();
    for pair in pairs.filter(|pair| !pair.is_empty()) {
        let Some(equals) = pair.iter().position(|byte| *byte == b'=') else {
            return Err(invalid("expected CLAIM=VALUE, with & between several"));
        };
        if claims.insert(decode(&pair[..equals])?, decode(&pair[equals + 1..])?).is_some() {
            return Err(invalid("a claim is given more than once"));
        }
    }
    Ok(claims)
}
