//! Sends events and says, for each, whether Kafka has it.

use rdkafka::{
    error::KafkaError,
    message::OwnedHeaders,
    producer::{DeliveryFuture, FutureProducer, FutureRecord},
    types::RDKafkaErrorCode,
};
use seckill_domain::{Event, Topic};

use crate::{
    Error, Kafka,
    client::{Context, blocking},
    cloud_event,
};

/// Shorter than the time for which Postgres lets a relay's transaction idle.
const DELIVERY_TIMEOUT_MS: &str = "4000";

/// What became of one message.
#[derive(Debug, Clone)]
pub enum Delivery {
    /// Every in-sync replica has it.
    Acknowledged { partition: i32, offset: i64 },
    /// Kafka will not take it as it is. Sent with others, it may have been refused for one of them.
    Refused(String),
    /// An outage. The message may have been written all the same.
    Failed(Error),
}

/// After a failed delivery, close it and make a new one: it may have met a fatal error, or remember
/// a topic that has since been replaced.
pub struct Producer {
    client: FutureProducer<Context>,
    context: Context,
    pub(crate) kafka: Kafka,
    source: String,
    topics: [String; 2],
}

impl Kafka {
    pub fn producer(&self) -> Result<Producer, Error> {
        let (client, context) = self.client(&[
            ("enable.idempotence", "true"),
            ("acks", "all"),
            ("partitioner", "murmur2_random"),
            ("message.timeout.ms", DELIVERY_TIMEOUT_MS),
            ("linger.ms", "2"),
        ])?;
        let topics = [Topic::Orders, Topic::Vouchers].map(|topic| self.topic(topic));
        Ok(Producer {
            client,
            context,
            kafka: self.clone(),
            source: format!("/{}", self.namespace),
            topics,
        })
    }
}

pub(crate) type Sending = Result<DeliveryFuture, KafkaError>;

impl Producer {
    /// Sends the events together and waits for what becomes of each, in their order.
    pub async fn send(&self, events: &[&Event]) -> Vec<Delivery> {
        let enqueue = |event: &&Event| {
            let topic = &self.topics[usize::from(event.kind.topic() == Topic::Vouchers)];
            let headers = cloud_event::encode(event, &self.source);
            self.enqueue(topic, Some(event.key.as_bytes()), Some(event.payload.as_bytes()), headers)
        };
        self.deliveries(events.iter().map(enqueue).collect()).await
    }

    pub(crate) fn enqueue(
        &self,
        topic: &str,
        key: Option<&[u8]>,
        payload: Option<&[u8]>,
        headers: OwnedHeaders,
    ) -> Sending {
        let record =
            FutureRecord { key, payload, headers: Some(headers), ..FutureRecord::to(topic) };
        self.client.send_result(record).map_err(|(error, _)| error)
    }

    pub(crate) async fn deliveries(&self, sendings: Vec<Sending>) -> Vec<Delivery> {
        // Waiting for the last one first wakes this task a few times, not once for each message.
        let mut deliveries = Vec::with_capacity(sendings.len());
        for sending in sendings.into_iter().rev() {
            let outcome = match sending {
                Ok(report) => match report.await {
                    Ok(report) => report.map_err(|(error, _)| error),
                    Err(_) => Err(KafkaError::Canceled),
                },
                Err(error) => Err(error),
            };
            deliveries.push(match outcome {
                Ok(at) => Delivery::Acknowledged { partition: at.partition, offset: at.offset },
                Err(error) if is_about_the_message(&error) => Delivery::Refused(error.to_string()),
                Err(error) => Delivery::Failed(self.context.failed("take a message", error)),
            });
        }
        deliveries.reverse();
        deliveries
    }

    pub async fn close(self) {
        blocking(move || drop(self)).await;
    }
}

fn is_about_the_message(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::*;
    matches!(
        error.rdkafka_error_code(),
        Some(MessageSizeTooLarge | MessageBatchTooLarge | InvalidRecord)
    )
}
