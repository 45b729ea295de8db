//! Why logs, traces or metrics cannot be set up.

use opentelemetry_otlp::ExporterBuildError;
use opentelemetry_sdk::error::OTelSdkError;

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("SECKILL_LOG is not a filter such as `info` or `info,seckill_relay=debug`")]
    LogFilter(#[from] tracing_subscriber::filter::ParseError),
    #[error("the OTEL_EXPORTER_OTLP_* variables cannot be used; seckill exports http/protobuf")]
    Otlp(#[from] ExporterBuildError),
    #[error("{variable} {problem}")]
    OtlpVariable { variable: String, problem: &'static str },
    #[error("cannot read the file that {variable} names")]
    OtlpFile { variable: String, source: std::io::Error },
    #[error(
        "cannot make a client from OTEL_EXPORTER_OTLP_CERTIFICATE, _CLIENT_CERTIFICATE and _CLIENT_KEY"
    )]
    OtlpClient(#[source] reqwest::Error),
    #[error("cannot set up /metrics")]
    Prometheus(#[from] OTelSdkError),
}
