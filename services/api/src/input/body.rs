//! The body, within the limits of size and time, and the JSON object in it.
//!
//! Every route that changes something takes one of these extractors. So it is carried out only if
//! its whole body is understood, and never if it has a query, which no such route reads.

use std::time::Duration;

use axum::{
    body::{Body, Bytes, HttpBody, to_bytes},
    extract::{DefaultBodyLimit, FromRequest, Request},
    http::{HeaderMap, StatusCode, header},
};
use serde::{Deserialize, de::DeserializeOwned};

use crate::problem::Problem;

const MAX_BODY_BYTES: usize = 64 * 1024;
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

/// No body at all reads as `{}`, so that a missing field is named and an optional body is optional.
pub(crate) struct JsonBody<T>(pub T);

/// The same, whatever the content type says.
pub(crate) struct UnlabelledJson<T>(pub T);

/// An empty body, or `{}`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct NoBody {}

fn unreadable(cause: impl ToString) -> Problem {
    Problem::invalid(StatusCode::BAD_REQUEST, "body", cause)
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        if !request.body().is_end_stream() {
            check_content_type(request.headers())?;
        }
        Ok(Self(UnlabelledJson::from_request(request, state).await?.0))
    }
}

impl<S: Sync, T: DeserializeOwned> FromRequest<S> for UnlabelledJson<T> {
    type Rejection = Problem;

    async fn from_request(request: Request, _: &S) -> Result<Self, Problem> {
        if request.uri().query().is_some_and(|query| !query.is_empty()) {
            let cause = "this route takes no query; if it has fields, send them in a JSON body";
            return Err(Problem::invalid(StatusCode::BAD_REQUEST, "query", cause));
        }
        // Most purchases have no body, and are spared the work below.
        if request.body().is_end_stream()
            && let Ok(defaults) = serde_json::from_str("{}")
        {
            return Ok(Self(defaults));
        }
        let bytes = Box::pin(to_bytes(request.into_body(), MAX_BODY_BYTES)).await;
        // `decode` obeys a byte order mark, so it also reads the UTF-16 that Windows tools write.
        match encoding_rs::UTF_8.decode(&bytes.map_err(unreadable)?) {
            (_, _, true) => Err(unreadable("the body is not UTF-8; save it as UTF-8")),
            (text, ..) if text.trim().is_empty() => parse("{}").map(Self),
            (text, ..) => parse(&text).map(Self),
        }
    }
}

impl<S: Sync> FromRequest<S> for NoBody {
    type Rejection = Problem;

    async fn from_request(request: Request, state: &S) -> Result<Self, Problem> {
        Ok(UnlabelledJson::from_request(request, state).await?.0)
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
