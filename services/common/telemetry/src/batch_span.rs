//! Spans for work that is done in batches.
//!
//! A batch serves many traces at once, but a span can have only one parent. So each sampled member
//! gets a span in its own trace. Those spans and the batch's own span link to each other. If no
//! member is sampled, the only cost is reading each member's sampled flag.

use std::collections::BTreeMap;

use opentelemetry::{
    Context, KeyValue,
    trace::{Link, Span as _, SpanBuilder, SpanKind, Status, TraceContextExt, Tracer},
};
use opentelemetry_sdk::trace::Span;
use seckill_domain::TraceContext;

use crate::trace::{self, tracer};

/// The SDK keeps no more links on a span.
const MAX_LINKS: usize = 128;

/// What a batch does, named by the OpenTelemetry database, messaging and HTTP conventions.
#[derive(Debug, Clone, Copy)]
pub enum Operation<'a> {
    RedisScript(&'static str),
    PostgresTransaction(&'static str),
    Send { topic: &'a str },
    Process { topic: &'a str, group: &'a str },
    Webhook { host: &'a str },
}

impl Operation<'_> {
    fn span(self) -> SpanBuilder {
        let text = |key: &'static str, value: &str| KeyValue::new(key, value.to_owned());
        let messaging = |operation, topic| {
            vec![
                text("messaging.system", "kafka"),
                text("messaging.operation.name", operation),
                text("messaging.operation.type", operation),
                text("messaging.destination.name", topic),
            ]
        };
        let (name, kind, attributes) = match self {
            Self::RedisScript(script) => {
                let attributes = vec![
                    text("db.system.name", "redis"),
                    text("db.operation.name", "EVALSHA"),
                    text("db.stored_procedure.name", script),
                ];
                (format!("EVALSHA {script}"), SpanKind::Client, attributes)
            }
            Self::PostgresTransaction(summary) => {
                let attributes =
                    vec![text("db.system.name", "postgresql"), text("db.query.summary", summary)];
                (summary.to_owned(), SpanKind::Client, attributes)
            }
            Self::Send { topic } => {
                (format!("send {topic}"), SpanKind::Producer, messaging("send", topic))
            }
            Self::Process { topic, group } => {
                let mut attributes = messaging("process", topic);
                attributes.push(text("messaging.consumer.group.name", group));
                (format!("process {topic}"), SpanKind::Consumer, attributes)
            }
            Self::Webhook { host } => {
                let attributes =
                    vec![text("http.request.method", "POST"), text("server.address", host)];
                ("POST".to_owned(), SpanKind::Client, attributes)
            }
        };
        SpanBuilder::from_name(name).with_kind(kind).with_attributes(attributes)
    }

    fn batch_span(self, size: usize) -> SpanBuilder {
        let mut span = self.span();
        let size_key = match self {
            Self::Send { .. } | Self::Process { .. } | Self::Webhook { .. } => {
                "messaging.batch.message_count"
            }
            Self::RedisScript(_) | Self::PostgresTransaction(_) => "db.operation.batch.size",
        };
        span.attributes.get_or_insert_default().push(KeyValue::new(size_key, size as i64));
        // Only a span whose context travels in the message is a producer.
        if matches!(self, Self::Send { .. }) { span.with_kind(SpanKind::Client) } else { span }
    }
}

/// The spans of one batch. They end when it is dropped.
#[derive(Default)]
pub struct BatchSpans {
    batch: Option<Span>,
    members: BTreeMap<usize, Span>,
}

impl BatchSpans {
    /// Starts a child span for each sampled member, and replaces the member's context with the
    /// child's. Whatever the batch then writes with that context appears under the child.
    pub fn enter<'a>(
        operation: Operation,
        members: impl Iterator<Item = &'a mut TraceContext>,
    ) -> Self {
        let mut members: Vec<&mut TraceContext> = members.collect();
        let spans = Self::start(operation, members.iter().map(|member| &**member));
        for (index, span) in &spans.members {
            *members[*index] = trace::inject(span.span_context());
        }
        spans
    }

    /// The same for work that serves one member, which needs no span for a batch.
    pub fn enter_alone(operation: Operation, member: &mut TraceContext) -> Self {
        let mut spans = Self::default();
        if member.is_sampled() {
            let parent = trace::extract(&member.parent, member.state.as_deref());
            let span = tracer().build_with_context(operation.span(), &parent);
            *member = trace::inject(span.span_context());
            spans.members.insert(0, span);
        }
        spans
    }

    /// Starts a child of each sampled member.
    pub fn start<'a>(
        operation: Operation,
        members: impl ExactSizeIterator<Item = &'a TraceContext>,
    ) -> Self {
        let size = members.len();
        let sampled: Vec<(usize, Context)> = members
            .enumerate()
            .filter(|(_, member)| member.is_sampled())
            .map(|(index, member)| (index, trace::extract(&member.parent, member.state.as_deref())))
            .filter(|(_, parent)| parent.span().span_context().is_valid())
            .collect();
        if sampled.is_empty() {
            return Self::default();
        }
        let links = sampled.iter().take(MAX_LINKS);
        let links =
            links.map(|(_, parent)| Link::with_context(parent.span().span_context().clone()));
        let batch = operation.batch_span(size).with_links(links.collect());
        let batch = tracer().build_with_context(batch, &Context::new());
        let member =
            operation.span().with_links(vec![Link::with_context(batch.span_context().clone())]);
        let members = sampled
            .iter()
            .map(|(index, parent)| (*index, tracer().build_with_context(member.clone(), parent)));
        Self { members: members.collect(), batch: Some(batch) }
    }

    /// Adds an attribute to a member's span. `value` is called only if the member has one.
    pub fn note(&mut self, member: usize, key: &'static str, value: impl FnOnce() -> String) {
        if let Some(span) = self.members.get_mut(&member) {
            span.set_attribute(KeyValue::new(key, value()));
        }
    }

    /// Notes where in Kafka a member's message is.
    pub fn note_position(&mut self, member: usize, partition: i32, offset: i64) {
        if let Some(span) = self.members.get_mut(&member) {
            span.set_attribute(KeyValue::new(
                "messaging.destination.partition.id",
                partition.to_string(),
            ));
            span.set_attribute(KeyValue::new("messaging.kafka.offset", offset));
        }
    }

    pub fn fail_member(&mut self, member: usize, why: impl FnOnce() -> String) {
        if let Some(span) = self.members.get_mut(&member) {
            fail(span, why());
        }
    }

    /// Marks every span as failed if the batch did.
    pub fn record<T>(&mut self, result: &Result<T, impl std::error::Error>) {
        if let Err(error) = result {
            self.batch
                .iter_mut()
                .chain(self.members.values_mut())
                .for_each(|span| fail(span, crate::chain(error)));
        }
    }
}

fn fail(span: &mut Span, why: String) {
    span.set_attribute(KeyValue::new("error.type", "_OTHER"));
    span.set_status(Status::error(why));
}
