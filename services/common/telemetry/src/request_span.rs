//! The server span of an HTTP request, by the OpenTelemetry HTTP conventions.

use axum::http::{HeaderMap, StatusCode};
use opentelemetry::{
    Context, KeyValue,
    trace::{Span as _, SpanBuilder, SpanContext, SpanKind, Status, Tracer},
};
use opentelemetry_sdk::trace::Span;
use seckill_domain::TraceContext;

use crate::trace::{self, tracer};

/// An unsampled request gets its ids and nothing else: no name and no attributes are built for it.
pub struct RequestSpan(Span);

/// A span's ids, which are written out as a [`TraceContext`] only if someone needs that.
pub struct SpanIds(SpanContext);

impl SpanIds {
    pub fn context(&self) -> TraceContext {
        trace::inject(&self.0)
    }
}

impl RequestSpan {
    /// Continues the caller's `traceparent`, if there is one.
    pub fn start(
        headers: &HeaderMap,
        method: &'static str,
        route: Option<&str>,
        path: &str,
    ) -> Self {
        let text = |name| headers.get(name)?.to_str().ok();
        let parent = text("traceparent")
            .map_or_else(Context::new, |parent| trace::extract(parent, text("tracestate")));
        let builder = SpanBuilder::from_name("HTTP").with_kind(SpanKind::Server);
        let mut span = tracer().build_with_context(builder, &parent);
        if span.is_recording() {
            let verb = if method == "_OTHER" { "HTTP" } else { method };
            span.update_name(
                route.map_or_else(|| verb.to_owned(), |route| format!("{verb} {route}")),
            );
            span.set_attributes([
                KeyValue::new("http.request.method", method),
                KeyValue::new("url.scheme", "http"),
            ]);
            // A path that is no route's may hold anything, so it is not kept.
            if let Some(route) = route {
                span.set_attribute(KeyValue::new("http.route", route.to_owned()));
                span.set_attribute(KeyValue::new("url.path", without_users(route, path)));
            }
        }
        Self(span)
    }

    pub fn ids(&self) -> SpanIds {
        SpanIds(self.0.span_context().clone())
    }

    pub fn finish(mut self, status: StatusCode) {
        if self.0.is_recording() {
            self.0.set_attribute(KeyValue::new(
                "http.response.status_code",
                i64::from(status.as_u16()),
            ));
            if status.is_server_error() {
                self.0.set_attribute(KeyValue::new("error.type", status.as_str().to_owned()));
                self.0.set_status(Status::error(""));
            }
        }
    }
}

/// Of a route's parameters, only `{id}` is filled in. Any other may name a person, and no erasure
/// reaches a trace.
fn without_users(route: &str, path: &str) -> String {
    let segments = route.split('/').zip(path.split('/'));
    let kept = segments.map(|(pattern, given)| if pattern == "{id}" { given } else { pattern });
    kept.collect::<Vec<_>>().join("/")
}
