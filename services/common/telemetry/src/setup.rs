//! Starts and stops logs, traces and metrics, following the standard `OTEL_*` variables.

use std::{io::IsTerminal, time::Duration};

use opentelemetry::{KeyValue, global};
use opentelemetry_otlp::{ExporterBuildError, MetricExporter, SpanExporter};
use opentelemetry_sdk::{
    Resource,
    error::OTelSdkError,
    metrics::SdkMeterProvider,
    trace::{Config, Sampler, SdkTracerProvider},
};
use tracing_subscriber::EnvFilter;

use crate::trace;

/// Keeps a hundred traces of a rush of ten thousand buyers a second.
const DEFAULT_SAMPLING: f64 = 0.01;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("SECKILL_LOG is not a filter such as `info` or `info,seckill_relay=debug`")]
    LogFilter(#[from] tracing_subscriber::filter::ParseError),
    #[error("the OTEL_EXPORTER_OTLP_* variables cannot be used; seckill exports http/protobuf")]
    Otlp(#[from] ExporterBuildError),
    #[error("cannot set up /metrics")]
    Prometheus(#[from] OTelSdkError),
}

/// Logs to standard error: for people on a terminal, and otherwise as JSON lines.
pub fn init_logs(filter: &str) -> Result<(), SetupError> {
    // These libraries narrate their routine, or repeat at each retry what a monitor reports once.
    let quiet =
        "deadpool=error,opentelemetry=warn,refinery_core=warn,redis=error,tokio_postgres=warn";
    let filter = EnvFilter::try_new(format!("{quiet},{filter}"))?;
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    if std::io::stderr().is_terminal() {
        logs.compact().with_target(false).init();
    } else {
        logs.json().flatten_event(true).init();
    }
    Ok(())
}

/// The process's traces and metrics. Start it once, before any role.
pub struct Telemetry {
    traces: SdkTracerProvider,
    metrics: SdkMeterProvider,
    pub(crate) registry: prometheus::Registry,
}

impl Telemetry {
    /// `service` is the service name, unless the environment gives one.
    pub fn start(service: &str) -> Result<Self, SetupError> {
        let resource = resource(service);

        let sampler = match variable("OTEL_TRACES_SAMPLER") {
            Some(_) => Config::default().sampler,
            None => {
                let ratio =
                    variable("OTEL_TRACES_SAMPLER_ARG").and_then(|ratio| ratio.parse().ok());
                let of_roots = Sampler::TraceIdRatioBased(ratio.unwrap_or(DEFAULT_SAMPLING));
                Box::new(Sampler::ParentBased(Box::new(of_roots)))
            }
        };
        let mut traces = SdkTracerProvider::builder()
            .with_resource(resource.clone())
            .with_sampler(trace::KeepBatches(sampler));
        if exports("TRACES") {
            traces = traces.with_batch_exporter(SpanExporter::builder().with_http().build()?);
        }
        let traces = traces.build();
        trace::install(&traces);

        let registry = prometheus::Registry::new();
        let scraped = opentelemetry_prometheus::exporter()
            .with_registry(registry.clone())
            .scope_info_enabled(false)
            .build()?;
        let mut metrics = SdkMeterProvider::builder().with_resource(resource).with_reader(scraped);
        if exports("METRICS") {
            metrics =
                metrics.with_periodic_exporter(MetricExporter::builder().with_http().build()?);
        }
        let metrics = metrics.build();
        global::set_meter_provider(metrics.clone());
        Ok(Self { traces, metrics, registry })
    }

    /// Sends what is still buffered. It blocks, for a few seconds at most if the collector is dead.
    pub fn flush(self) {
        let stopped = [
            self.traces.shutdown_with_timeout(FLUSH_TIMEOUT),
            self.metrics.shutdown_with_timeout(FLUSH_TIMEOUT),
        ];
        for error in stopped.into_iter().filter_map(Result::err) {
            tracing::warn!(%error, "the last telemetry was not exported");
        }
    }
}

fn resource(service: &str) -> Resource {
    let detected = Resource::builder().build().get(&"service.name".into());
    let resource = Resource::builder()
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
    match detected {
        Some(name) if !name.as_str().starts_with("unknown_service") => resource.build(),
        _ => resource.with_service_name(service.to_owned()).build(),
    }
}

/// A signal is exported when it has an endpoint. The SDK itself reads neither of the off switches.
fn exports(signal: &str) -> bool {
    let is =
        |name: &str, value: &str| variable(name).is_some_and(|set| set.eq_ignore_ascii_case(value));
    let endpoint = variable("OTEL_EXPORTER_OTLP_ENDPOINT")
        .or_else(|| variable(&format!("OTEL_EXPORTER_OTLP_{signal}_ENDPOINT")));
    endpoint.is_some()
        && !is("OTEL_SDK_DISABLED", "true")
        && !is(&format!("OTEL_{signal}_EXPORTER"), "none")
}

fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}
