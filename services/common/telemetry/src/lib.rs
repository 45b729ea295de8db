//! Traces, metrics, logs and health.
//!
//! Nothing here makes a request wait: spans and metrics leave on threads of their own, and spans are
//! dropped when the collector cannot keep up.

mod batch_span;
mod error;
mod gauge;
mod health;
mod metrics;
mod ops;
mod otlp;
mod request_span;
mod setup;
mod trace;
mod voucher_counter;

pub use batch_span::{BatchSpans, Operation};
pub use error::SetupError;
pub use health::{Health, Monitor, Need};
pub use metrics::{Metrics, Stage, VoucherUnits, metrics};
pub use ops::serve_ops;
pub use request_span::{RequestSpan, SpanIds};
pub use setup::{Telemetry, init_logs};
pub use trace::{Job, trace_id};

/// An error and its causes on one line, for the edge where it is logged.
pub fn chain(error: &dyn std::error::Error) -> String {
    let mut line = error.to_string();
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = cause.to_string();
        // Some libraries already quote their cause.
        if !line.ends_with(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}
