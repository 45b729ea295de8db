//! The body, within the limits of size and time, and the JSON object in it.

use std::time::Duration;

use axum::{
    body::{Body, Bytes, HttpBody, to_bytes},
    extract::{DefaultBodyLimit, FromRequest, Request},
    http::{HeaderMap, StatusCode, header},
};
use serde::de::DeserializeOwned;

use crate::problem::Problem;

const MAX_BODY_BYTES: usize = 64 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

/// No body at all reads as `{}`, so that a missing field is named and an optional body is optional.
pub(crate) struct JsonBody<T>(pub T);

fn unreadable(cause: impl ToString) -> Problem {
    Problem::invalid(StatusCode::BAD_REQUEST, "body", cause)
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        let (parts, body) = request.into_parts();
        let bytes = to_bytes(body, MAX_BODY_BYTES).await.map_err(unreadable)?;
        if bytes.is_empty() {
            return parse("{}").map(Self);
        }
        check_content_type(&parts.headers)?;
        // `decode` obeys a byte order mark, so it also reads the UTF-16 that Windows tools write.
        match encoding_rs::UTF_8.decode(&bytes) {
            (text, _, false) => parse(&text).map(Self),
            (_, _, true) => Err(unreadable("the body is not UTF-8; save it as UTF-8")),
        }
    }
}

/// For the routes that took no body in release 0.1. Anything but a JSON object is ignored, and so is
/// the content type. `T` must ignore the fields that it does not know.
pub(crate) struct OptionalJson<T>(pub T);

impl<S: Sync, T: DeserializeOwned + Default> FromRequest<S> for OptionalJson<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        if request.body().is_end_stream() {
            return Ok(Self(T::default()));
        }
        let bytes =
            Box::pin(to_bytes(request.into_body(), MAX_BODY_BYTES)).await.map_err(unreadable)?;
        let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
        let is_object = text.trim_start().starts_with('{')
            && serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok();
        if is_object { parse(&text).map(Self) } else { Ok(Self(T::default())) }
    }
}

/// Takes the whole body off the connection, whether or not the route will look at it. hyper closes a
/// connection with a body left on it, and may not say so, which loses the client's next request.
pub(crate) async fn receive(request: Request) -> Result<Request, Problem> {
    if request.body().is_end_stream() {
        return Ok(request);
    }
    let (parts, body) = request.into_parts();
    let bytes = Box::pin(tokio::time::timeout(BODY_TIMEOUT, read(body))).await;
    let bytes = bytes.map_err(|_| unreadable("the body did not arrive within 10 s"))??;
    Ok(Request::from_parts(parts, bytes.into()))
}

async fn read(body: Body) -> Result<Bytes, Problem> {
    let too_large = || {
        Problem::invalid(StatusCode::PAYLOAD_TOO_LARGE, "body", "the body is larger than 64 KiB")
    };
    if body.size_hint().lower() > MAX_BODY_BYTES as u64 {
        return Err(too_large());
    }
    let mut request = Request::new(body);
    DefaultBodyLimit::max(MAX_BODY_BYTES).apply(&mut request);
    Bytes::from_request(request, &()).await.map_err(|rejection| match rejection.status() {
        StatusCode::PAYLOAD_TOO_LARGE => too_large(),
        _ => unreadable("the body was cut short"),
    })
}

fn check_content_type(headers: &HeaderMap) -> Result<(), Problem> {
    let given =
        headers.get(header::CONTENT_TYPE).map(|value| String::from_utf8_lossy(value.as_bytes()));
    let media_type = given
        .as_deref()
        .and_then(|given| given.split(';').next())
        .map(|text| text.trim().to_lowercase());
    let cause = match media_type.as_deref() {
        Some("application/json" | "application/merge-patch+json") => return Ok(()),
        Some(other) => {
            format!("the Content-Type is {other:?}; send Content-Type: application/json")
        }
        None => "the Content-Type is missing; send Content-Type: application/json".into(),
    };
    Err(Problem::invalid(StatusCode::UNSUPPORTED_MEDIA_TYPE, "Content-Type", cause))
}

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Problem> {
    if let Err(error) = serde_json::from_str::<serde::de::IgnoredAny>(text) {
        return Err(unreadable(format!("the body is not JSON: {error}")));
    }
    // serde would also fill a struct from an array, by position.
    if !text.trim_start().starts_with('{') {
        return Err(Problem::invalid(
            StatusCode::UNPROCESSABLE_ENTITY,
            "body",
            "the body must be a JSON object",
        ));
    }
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(
        |error| {
            let (path, cause) = (error.path().to_string(), error.inner().to_string());
            // A field that is missing or repeated has no path, and serde names it between backticks.
            let field = if path == "." { cause.split('`').nth(1).unwrap_or("body") } else { &path };
            Problem::invalid(StatusCode::UNPROCESSABLE_ENTITY, field, &cause)
        },
    )
}
