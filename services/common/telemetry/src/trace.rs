//! The tracer, and the conversion between its contexts and the W3C headers that rows and messages
//! carry.

use std::{collections::HashMap, sync::OnceLock};

use opentelemetry::{
    Context, KeyValue,
    propagation::TextMapPropagator,
    trace::{Link, Span as _, SpanContext, SpanKind, TraceId, TraceState, Tracer, TracerProvider},
};
use opentelemetry_sdk::{
    propagation::TraceContextPropagator,
    trace::{SamplingDecision, SamplingResult, SdkTracer, SdkTracerProvider, ShouldSample, Span},
};
use seckill_domain::TraceContext;

static TRACER: OnceLock<SdkTracer> = OnceLock::new();

pub(crate) fn install(provider: &SdkTracerProvider) {
    TRACER.get_or_init(|| provider.tracer("seckill"));
}

/// Without [`crate::Telemetry`] it exports nothing, but still makes the ids that events must carry.
pub(crate) fn tracer() -> &'static SdkTracer {
    TRACER.get_or_init(|| SdkTracerProvider::builder().build().tracer("seckill"))
}

/// Samples a batch's span whenever it is linked to a sampled member, so that no link leads nowhere.
#[derive(Debug, Clone)]
pub(crate) struct KeepBatches(pub(crate) Box<dyn ShouldSample>);

impl ShouldSample for KeepBatches {
    fn should_sample(
        &self,
        parent: Option<&Context>,
        trace_id: TraceId,
        name: &str,
        kind: &SpanKind,
        attributes: &[KeyValue],
        links: &[Link],
    ) -> SamplingResult {
        let result = self.0.should_sample(parent, trace_id, name, kind, attributes, links);
        match links.iter().any(|link| link.span_context.is_sampled()) {
            true => SamplingResult { decision: SamplingDecision::RecordAndSample, ..result },
            false => result,
        }
    }
}

pub(crate) fn extract(parent: &str, state: Option<&str>) -> Context {
    let headers = [("traceparent", parent), ("tracestate", state.unwrap_or_default())];
    let headers = HashMap::from(headers.map(|(name, value)| (name.to_owned(), value.to_owned())));
    TraceContextPropagator::new().extract_with_context(&Context::new(), &headers)
}

pub(crate) fn inject(span: &SpanContext) -> TraceContext {
    let flags = u8::from(span.is_sampled());
    let parent = format!("00-{}-{}-0{flags}", span.trace_id(), span.span_id());
    // W3C requires only 512 characters of `tracestate` to be passed on. A longer one is dropped,
    // because it would be stored with every event.
    let state = (*span.trace_state() != TraceState::NONE).then(|| span.trace_state().header());
    TraceContext { parent, state: state.filter(|state| !state.is_empty() && state.len() <= 512) }
}

/// The trace id alone, for a log line.
pub fn trace_id(trace: &TraceContext) -> &str {
    trace.parent.get(3..35).unwrap_or_default()
}

/// The root span of work that no request caused. It ends when dropped.
pub struct Job(Span);

impl Job {
    pub fn start(name: &'static str) -> Self {
        Self(tracer().start_with_context(name, &Context::new()))
    }

    pub fn context(&self) -> TraceContext {
        inject(self.0.span_context())
    }
}
