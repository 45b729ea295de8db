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
pub use metrics::{Metrics, Shed, Stage, VoucherUnits, metrics};
pub use ops::serve_ops;
pub use request_span::{RequestSpan, SpanIds};
pub use setup::{Telemetry, init_logs};
pub use trace::{Job, trace_id};

/// An error and its causes on one line, for the edge where it is logged.
///
/// The `DETAIL` of an error of Postgres is left out. It quotes keys and whole rows, so it would put
/// user ids where no erasure reaches them, and codes too.
pub fn chain(error: &dyn std::error::Error) -> String {
    let without_detail = |error: &dyn std::error::Error| {
        error.to_string().split("\nDETAIL: ").next().unwrap_or_default().to_owned()
    };
    let mut line = without_detail(error);
    for cause in std::iter::successors(error.source(), |cause| cause.source()) {
        let cause = without_detail(cause);
        // Some libraries already quote their cause.
        if !line.ends_with(&cause) {
            line = format!("{line}: {cause}");
        }
    }
    line
}
