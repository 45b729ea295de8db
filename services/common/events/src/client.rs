//! What every Kafka client of seckill has in common.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::{
    ClientContext, TopicPartitionList,
    config::{FromClientConfigAndContext, RDKafkaLogLevel},
    consumer::ConsumerContext,
    error::{KafkaError, KafkaResult},
    producer::{DeliveryResult, ProducerContext},
};

use crate::{
    Error, Kafka,
    properties::{self, Kind},
    trouble::Trouble,
};

/// How long an obstacle is remembered. librdkafka reports it again about once a second for as long
/// as it lasts.
const OBSTACLE_MEMORY: Duration = Duration::from_secs(5);

/// Keeps the last error message that librdkafka reported, and adds it to the next [`Error`]. An
/// outage brings too many such messages to log each one.
#[derive(Clone, Default)]
pub(crate) struct Context {
    complaint: Arc<Mutex<Option<String>>>,
    obstacle: Arc<Mutex<Option<(Instant, Error)>>>,
}

impl Context {
    pub(crate) fn failed(&self, operation: &'static str, source: KafkaError) -> Error {
        let hint = self.complaint.lock().clone();
        Error::Failed { operation, hint, source }
    }

    pub(crate) fn note_obstacle(&self, error: Error) {
        *self.obstacle.lock() = Some((Instant::now(), error));
    }

    pub(crate) fn recent_obstacle(&self) -> Option<Error> {
        let (met, error) = self.obstacle.lock().clone()?;
        (met.elapsed() < OBSTACLE_MEMORY).then_some(error)
    }

    pub(crate) fn forget_complaint(&self) {
        *self.complaint.lock() = None;
    }
}

impl ClientContext for Context {
    fn log(&self, level: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!(?level, facility, message);
    }

    fn error(&self, error: KafkaError, reason: &str) {
        tracing::debug!(%error, reason);
        // `AllBrokersDown` always comes after the message that gives the cause, so it must not
        // replace that message.
        if error.rdkafka_error_code() != Some(rdkafka::types::RDKafkaErrorCode::AllBrokersDown) {
            *self.complaint.lock() = Some(reason.into());
        }
    }
}

impl ConsumerContext for Context {
    fn commit_callback(&self, result: KafkaResult<()>, _: &TopicPartitionList) {
        if let Err(source) = result
            && Trouble::of(&source) != Trouble::Routine
        {
            let operation = "store the consumer group's offsets";
            self.note_obstacle(Error::Failed { operation, hint: None, source });
        }
    }
}

impl ProducerContext for Context {
    type DeliveryOpaque = ();

    fn delivery(&self, _: &DeliveryResult<'_>, (): ()) {}
}

impl Kafka {
    pub(crate) fn client<T: FromClientConfigAndContext<Context>>(
        &self,
        kind: Kind,
    ) -> Result<(T, Context), Error> {
        let context = Context::default();
        match properties::config(&self.settings, kind).create_with_context(context.clone()) {
            Ok(client) => Ok((client, context)),
            Err(error) => Err(context.failed("set up a client", error)),
        }
    }
}

/// Closing a client blocks, so it gets a thread of its own.
pub(crate) struct Closing<T: Send + 'static>(Option<T>);

impl<T: Send> Closing<T> {
    pub(crate) fn new(client: T) -> Self {
        Self(Some(client))
    }
}

impl<T: Send> std::ops::Deref for Closing<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.as_ref().expect("the client is taken only on drop")
    }
}

impl<T: Send> Drop for Closing<T> {
    fn drop(&mut self) {
        let client = self.0.take();
        std::thread::spawn(move || drop(client));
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
