//! The W3C trace context, as it travels through the outbox and Kafka.

/// The `traceparent` and `tracestate` headers of the span that caused something.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TraceContext {
    pub parent: String,
    pub state: Option<String>,
}

impl TraceContext {
    /// Reads the sampled flag alone, so that the many unsampled orders cost no parsing.
    pub fn is_sampled(&self) -> bool {
        let flags = self.parent.as_bytes().get(54).and_then(|b| char::from(*b).to_digit(16));
        flags.is_some_and(|flags| flags & 1 == 1)
    }
}
