//! What every Kafka client of seckill has in common.

use std::sync::{Arc, Mutex, PoisonError};

use rdkafka::{
    ClientConfig, ClientContext,
    config::{FromClientConfigAndContext, RDKafkaLogLevel},
    consumer::ConsumerContext,
    error::KafkaError,
    producer::{DeliveryResult, ProducerContext},
};

use crate::{Error, Kafka};

pub(crate) type Properties<'a> = &'a [(&'a str, &'a str)];

/// Keeps librdkafka's last complaint for the next error, in place of logging each of the many that
/// an outage brings.
#[derive(Clone, Default)]
pub(crate) struct Context {
    complaint: Arc<Mutex<Option<String>>>,
}

impl Context {
    pub(crate) fn failed(&self, operation: &'static str, source: KafkaError) -> Error {
        let hint = self.complaint.lock().unwrap_or_else(PoisonError::into_inner).clone();
        Error::Failed { operation, hint, source }
    }

    pub(crate) fn forget_complaint(&self) {
        *self.complaint.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(?level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        tracing::debug!(%error, reason);
        // This one always follows the complaint that says why.
        if error.rdkafka_error_code() != Some(rdkafka::types::RDKafkaErrorCode::AllBrokersDown) {
            *self.complaint.lock().unwrap_or_else(PoisonError::into_inner) = Some(reason.into());
        }
    }
}

impl ConsumerContext for Context {}

impl ProducerContext for Context {
    type DeliveryOpaque = ();

    fn delivery(&self, _: &DeliveryResult<'_>, (): ()) {}
}

impl Kafka {
    /// Makes a client. The operator's properties come last, but may not name one that is fixed.
    pub(crate) fn client<T: FromClientConfigAndContext<Context>>(
        &self,
        properties: Properties,
    ) -> Result<(T, Context), Error> {
        let mut config = ClientConfig::new();
        let common = [
            ("bootstrap.servers", self.settings.kafka_brokers.as_str()),
            ("client.id", "seckill"),
            // A topic that a broker makes by itself would have the wrong partitions and replicas.
            ("allow.auto.create.topics", "false"),
            ("reconnect.backoff.max.ms", "1000"),
            ("socket.connection.setup.timeout.ms", "5000"),
            ("socket.timeout.ms", "10000"),
            ("socket.keepalive.enable", "true"),
            ("topic.metadata.refresh.interval.ms", "5000"),
            ("topic.metadata.propagation.max.ms", "2000"),
        ];
        for (key, value) in common.iter().chain(properties) {
            config.set(*key, *value);
        }
        self.settings.pass_through(&mut config);
        let context = Context::default();
        match config.create_with_context(context.clone()) {
            Ok(client) => Ok((client, context)),
            Err(error) => Err(context.failed("set up a client", error)),
        }
    }
}

/// Runs one of librdkafka's blocking calls off the async threads.
pub(crate) async fn blocking<T: Send + 'static>(call: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(call).await {
        Ok(result) => result,
        Err(error) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
        // The runtime is shutting down, and drops this task next.
        Err(_) => std::future::pending().await,
    }
}
