//! What surrounds every request: its span, its duration, its language, the limits on its body
//! and on its answer, and the headers that all answers share.

use std::{cell::Cell, sync::Arc, time::Instant};

use axum::{
    extract::{MatchedPath, Request, State},
    http::{HeaderMap, HeaderName, HeaderValue, Method, header},
    middleware::Next,
    response::{IntoResponse, Response},
};
use seckill_domain::TraceContext;
use seckill_telemetry::{RequestSpan, SpanIds, metrics};

use crate::{App, capacity, input, problem::Problem};

pub(crate) const PREFERENCE_APPLIED: HeaderName = HeaderName::from_static("preference-applied");

tokio::task_local! {
    /// Lets an error be worded and logged where it arises, without every handler passing these on.
    static CURRENT: Current;
}

struct Current {
    chinese: bool,
    span: SpanIds,
    /// The wait that the route has granted, or 0.
    wait_seconds: Cell<u64>,
    is_answered_early: Cell<bool>,
    is_by_staff: Cell<bool>,
    tells_of_absence: Cell<bool>,
}

/// The context of the request's span.
pub(crate) fn trace() -> TraceContext {
    CURRENT.try_with(|current| current.span.context()).unwrap_or_default()
}

pub(crate) fn wants_chinese() -> bool {
    CURRENT.try_with(|current| current.chinese).unwrap_or(false)
}

/// Records the wait that was granted. A successful answer reports it in `Preference-Applied`.
pub(crate) fn grant_wait(seconds: u64) {
    let _ = CURRENT.try_with(|current| current.wait_seconds.set(seconds));
}

/// Takes the granted wait back. The answer then says when to ask again.
pub(crate) fn answer_early() {
    let _ = CURRENT.try_with(|current| current.is_answered_early.set(true));
}

/// Gives the answer a place in the memory of staff, which buyers cannot use up.
pub(crate) fn note_staff() {
    let _ = CURRENT.try_with(|current| current.is_by_staff.set(true));
}

/// Marks the answer as one that says that something is not stored, so that it is [confirmed](crate::absence) first.
pub(crate) fn note_absence() {
    let _ = CURRENT.try_with(|current| current.tells_of_absence.set(true));
}

fn with_preference_applied(mut response: Response) -> Response {
    let (seconds, is_early) =
        CURRENT.with(|current| (current.wait_seconds.get(), current.is_answered_early.get()));
    if is_early {
        response.headers_mut().insert(header::RETRY_AFTER, HeaderValue::from_static("1"));
    } else if seconds > 0
        && response.status().is_success()
        && let Ok(applied) = HeaderValue::try_from(format!("wait={seconds}"))
    {
        response.headers_mut().insert(PREFERENCE_APPLIED, applied);
    }
    response
}

pub(crate) async fn trace_request(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Response {
    let began = Instant::now();
    let method = method_label(request.method());
    let route =
        request.extensions().get::<MatchedPath>().map(|route| Arc::<str>::from(route.as_str()));
    let span =
        RequestSpan::start(request.headers(), method, route.as_deref(), request.uri().path());
    let current = Current {
        chinese: prefers_chinese(request.headers()),
        span: span.ids(),
        wait_seconds: Cell::new(0),
        is_answered_early: Cell::new(false),
        is_by_staff: Cell::new(false),
        tells_of_absence: Cell::new(false),
    };
    let answer = async {
        let request = match input::receive(request).await {
            Ok(request) => request,
            // The rest of the body is still on the connection.
            Err(problem) => return ([(header::CONNECTION, "close")], problem).into_response(),
        };
        capacity::begin_work();
        let response = with_preference_applied(next.run(request).await);
        if CURRENT.with(|current| current.tells_of_absence.get())
            && let Err(code) = Box::pin(app.absence.confirm(began)).await
        {
            return Problem::from(code).into_response();
        }
        if method != "GET" {
            return response;
        }
        let is_by_staff = CURRENT.with(|current| current.is_by_staff.get());
        capacity::bound(response, is_by_staff).await.map_err(Problem::from).into_response()
    };
    let mut response = CURRENT.scope(current, answer).await;
    if matches!(method, "GET" | "HEAD") {
        // Without it, a CDN would keep the answer for as long as it likes.
        let no_store = HeaderValue::from_static("no-store");
        response.headers_mut().entry(header::CACHE_CONTROL).or_insert(no_store);
    }
    span.finish(response.status());
    metrics().request(method, route, response.status().as_u16(), began.elapsed());
    response
}

fn method_label(method: &Method) -> &'static str {
    const KNOWN: [&str; 9] =
        ["POST", "GET", "PATCH", "PUT", "DELETE", "HEAD", "OPTIONS", "CONNECT", "TRACE"];
    KNOWN.into_iter().find(|known| *known == method.as_str()).unwrap_or("_OTHER")
}

fn prefers_chinese(headers: &HeaderMap) -> bool {
    let language = |tag: &'_ str| {
        ["en", "zh"].into_iter().find(|known| {
            tag.split(['-', '_']).next().is_some_and(|primary| primary.eq_ignore_ascii_case(known))
        })
    };
    input::most_wanted(headers, header::ACCEPT_LANGUAGE, language) == Some("zh")
}
