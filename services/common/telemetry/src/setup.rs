//! Starts and stops logs, traces and metrics, following the standard `OTEL_*` variables.

use std::{io::IsTerminal, time::Duration};

use opentelemetry::{KeyValue, global};
use opentelemetry_otlp::{MetricExporter, SpanExporter, WithHttpConfig};
use opentelemetry_sdk::{
    Resource,
    metrics::SdkMeterProvider,
    trace::{Config, Sampler, SdkTracerProvider},
};
use tracing_subscriber::EnvFilter;
use uuid::Uuid;

use crate::{
    SetupError,
    otlp::{Signal, variable},
    trace,
};

/// With ten thousand buyers a second, this keeps a hundred traces a second.
const DEFAULT_SAMPLING: f64 = 0.01;
const FLUSH_TIMEOUT: Duration = Duration::from_secs(2);
const INSTANCE_ID: &str = "service.instance.id";

/// Logs to standard error: for people on a terminal, and otherwise as JSON lines.
pub fn init_logs(filter: &str) -> Result<(), SetupError> {
    // These libraries log routine work, or log at every retry a failure that a monitor already
    // reports.
    let quiet = "deadpool=error,opentelemetry=warn,redis=error,tokio_postgres=warn";
    // This one would print a statement's parameters, and with them codes and the secrets of draws.
    let never = "tokio_postgres::query=off";
    let filter = EnvFilter::try_new(format!("{quiet},{filter}"))?.add_directive(never.parse()?);
    let logs = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
    // If standard error is a closed pipe, the subscriber would report that on the same pipe, and so
    // panic in whichever task logged.
    let logs = logs.log_internal_errors(false);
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
        if let Some(client) = Signal("TRACES").client()? {
            let exporter = SpanExporter::builder().with_http().with_http_client(client);
            traces = traces.with_batch_exporter(exporter.build()?);
        }
        let traces = traces.build();
        trace::install(&traces);

        let registry = prometheus::Registry::new();
        let scraped = opentelemetry_prometheus::exporter()
            .with_registry(registry.clone())
            .scope_info_enabled(false)
            .build()?;
        let mut metrics = SdkMeterProvider::builder().with_resource(resource).with_reader(scraped);
        if let Some(client) = Signal("METRICS").client()? {
            let exporter = MetricExporter::builder().with_http().with_http_client(client);
            metrics = metrics.with_periodic_exporter(exporter.build()?);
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

/// What the environment says, and defaults for what it does not.
fn resource(service: &str) -> Resource {
    let detected = Resource::builder().build();
    let mut resource = Resource::builder()
        .with_attribute(KeyValue::new("service.version", env!("CARGO_PKG_VERSION")));
    let name = detected.get(&"service.name".into());
    if name.is_none_or(|name| name.as_str().starts_with("unknown_service")) {
        resource = resource.with_service_name(service.to_owned());
    }
    // Without it, two processes of a role would write the same series.
    if detected.get(&INSTANCE_ID.into()).is_none() {
        resource = resource.with_attribute(KeyValue::new(INSTANCE_ID, Uuid::now_v7().to_string()));
    }
    resource.build()
}
