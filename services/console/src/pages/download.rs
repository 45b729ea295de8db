//! Passes a file from the api on as it comes. If it breaks off there, it breaks off here.

use axum::{
    body::Body,
    extract::Request,
    http::{HeaderValue, Version, header},
    response::Response,
};
use futures_util::stream;

use crate::{api::Call, visit::Outcome};

pub(super) async fn csv(call: Call, request: Request, name: &str) -> Outcome {
    // Over HTTP/1.0, only its length shows that a file is whole, so the api has to know of such a hop.
    let own = if request.version() < Version::HTTP_11 { "1.0 console" } else { "1.1 console" };
    let hops = request.headers().get_all(header::VIA).iter().filter_map(|hop| hop.to_str().ok());
    let via = hops.chain([own]).collect::<Vec<_>>().join(", ");
    file(call.header("accept", "text/csv").header("via", &via), &format!("{name}.csv")).await
}

/// `name` must have no character that a header would have to quote.
pub(super) async fn file(call: Call, name: &str) -> Outcome {
    let answer = call.open().await?;
    let kept = [header::CONTENT_TYPE, header::CONTENT_LENGTH]
        .map(|name| answer.headers().get(&name).cloned().map(|value| (name, value)));
    let chunks = stream::try_unfold(answer, async |mut answer| {
        Ok::<_, reqwest::Error>(answer.chunk().await?.map(|chunk| (chunk, answer)))
    });
    let mut response = Response::new(Body::from_stream(chunks));
    response.headers_mut().extend(kept.into_iter().flatten());
    let disposition = HeaderValue::try_from(format!("attachment; filename=\"{name}\"")).ok();
    response.headers_mut().extend(disposition.map(|value| (header::CONTENT_DISPOSITION, value)));
    Ok(response)
}
