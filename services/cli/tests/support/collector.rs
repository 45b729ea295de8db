//! An OTLP/HTTP receiver that keeps what it is sent.

use std::collections::BTreeSet;
use std::io::{Seek, Write};
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, State};
use axum::http::HeaderMap;
use axum::routing::post;
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::any_value::Value;
use opentelemetry_proto::tonic::metrics::v1::Metric;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use tokio::net::TcpListener;

#[derive(Default)]
struct Received {
    spans: Vec<Span>,
    metrics: Vec<Metric>,
    instances: BTreeSet<String>,
    compressed: usize,
}

type Shared = Arc<Mutex<Received>>;

/// It runs until the test's runtime ends.
pub struct Collector {
    url: String,
    received: Shared,
}

impl Collector {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let received = Shared::default();
        let routes =
            Router::new().route("/v1/traces", post(traces)).route("/v1/metrics", post(metrics));
        let routes = routes.layer(DefaultBodyLimit::max(64 << 20)).with_state(received.clone());
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { url, received }
    }

    /// For `Shop::on`: export here, and without the usual delay.
    pub fn settings(&self) -> seckill_sandbox::Settings {
        vec![
            ("OTEL_EXPORTER_OTLP_ENDPOINT", self.url.clone()),
            ("OTEL_BSP_SCHEDULE_DELAY", "100".to_owned()),
            ("OTEL_METRIC_EXPORT_INTERVAL", "1000".to_owned()),
        ]
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// The `service.instance.id` of each process that has sent metrics.
    pub fn instances(&self) -> BTreeSet<String> {
        self.received.lock().unwrap().instances.clone()
    }

    /// How many requests came compressed with gzip.
    pub fn compressed(&self) -> usize {
        self.received.lock().unwrap().compressed
    }

    pub fn spans(&self) -> Vec<Span> {
        self.received.lock().unwrap().spans.clone()
    }

    pub fn metrics(&self) -> Vec<Metric> {
        self.received.lock().unwrap().metrics.clone()
    }
}

fn unpack(received: &Shared, headers: &HeaderMap, body: Bytes) -> Bytes {
    if headers.get("content-encoding").is_none_or(|encoding| encoding != "gzip") {
        return body;
    }
    received.lock().unwrap().compressed += 1;
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(&body).and_then(|()| file.rewind()).unwrap();
    Command::new("gzip").arg("-d").stdin(file).output().unwrap().stdout.into()
}

async fn traces(State(received): State<Shared>, headers: HeaderMap, body: Bytes) {
    let body = unpack(&received, &headers, body);
    let scopes = ExportTraceServiceRequest::decode(body)
        .unwrap()
        .resource_spans
        .into_iter()
        .flat_map(|r| r.scope_spans);
    received.lock().unwrap().spans.extend(scopes.flat_map(|scope| scope.spans));
}

async fn metrics(State(received): State<Shared>, headers: HeaderMap, body: Bytes) {
    let body = unpack(&received, &headers, body);
    let resources = ExportMetricsServiceRequest::decode(body).unwrap().resource_metrics;
    let attributes = resources.iter().flat_map(|it| &it.resource).flat_map(|it| &it.attributes);
    for attribute in attributes.filter(|attribute| attribute.key == "service.instance.id") {
        if let Some(Value::StringValue(id)) = attribute.value.clone().and_then(|it| it.value) {
            received.lock().unwrap().instances.insert(id);
        }
    }
    let scopes = resources.into_iter().flat_map(|resource| resource.scope_metrics);
    received.lock().unwrap().metrics.extend(scopes.flat_map(|scope| scope.metrics));
}
