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
    leaders::Leaders,
    properties::Kind,
};

/// What became of one message.
#[derive(Debug, Clone)]
pub enum Delivery {
    /// Every in-sync replica has it.
    Acknowledged { partition: i32, offset: i64 },
    /// Kafka refused the message itself. If it was sent in a batch, the cause may be another
    /// message of that batch.
    Refused(String),
    /// An outage. The message may have been written all the same.
    Failed(Error),
}

/// After a failed delivery, close it and make a new one: it may have met a fatal error, or remember
/// a topic that has since been replaced. [`Error::Leaderless`] is the exception.
pub struct Producer {
    client: FutureProducer<Context>,
    context: Context,
    pub(crate) leaders: Leaders,
    pub(crate) kafka: Kafka,
    source: String,
    /// The names of [`Topic::ALL`].
    topics: [String; Topic::ALL.len()],
}

impl Kafka {
    pub fn producer(&self) -> Result<Producer, Error> {
        let (client, context) = self.client::<FutureProducer<_>>(Kind::Producer)?;
        let topics = Topic::ALL.map(|topic| self.topic(topic));
        Ok(Producer {
            leaders: Leaders::new(client.clone()),
            client,
            context,
            kafka: self.clone(),
            source: format!("/{}", self.namespace),
            topics,
        })
    }
}

/// A message to send.
pub(crate) struct Record<'a> {
    pub topic: &'a str,
    /// In place of the key's own partition.
    pub partition: Option<i32>,
    pub key: Option<&'a [u8]>,
    pub payload: Option<&'a [u8]>,
    pub headers: OwnedHeaders,
}

/// A message on its way.
struct Sending<'a> {
    topic: &'a str,
    /// The key, if it decides the partition.
    placed_by: Option<&'a [u8]>,
    report: DeliveryFuture,
}

impl Producer {
    /// Sends the events together and waits for what becomes of each, in their order. It does not
    /// wait for a partition that has no leader: those events fail with [`Error::Leaderless`].
    pub async fn send(&self, events: &[&Event]) -> Vec<Delivery> {
        for topic in Topic::OF_EVENTS {
            self.leaders.refresh(&self.topics[topic as usize]).await;
        }
        let records = events.iter().map(|event| Record {
            topic: &self.topics[event.kind.topic() as usize],
            partition: None,
            key: Some(event.key.as_bytes()),
            payload: Some(event.payload.as_bytes()),
            headers: cloud_event::encode(event, &self.source),
        });
        self.deliver(records.collect()).await
    }

    pub(crate) async fn deliver(&self, records: Vec<Record<'_>>) -> Vec<Delivery> {
        let sendings: Vec<_> = records.into_iter().map(|record| self.enqueue(record)).collect();
        // Waiting for the last one first wakes this task a few times, not once for each message.
        let mut deliveries = Vec::with_capacity(sendings.len());
        for sending in sendings.into_iter().rev() {
            deliveries.push(match sending {
                Ok(sending) => self.wait_for(sending).await,
                Err(delivery) => delivery,
            });
        }
        deliveries.reverse();
        deliveries
    }

    /// Fails with the outcome of a message that was not sent at all.
    fn enqueue<'a>(&self, record: Record<'a>) -> Result<Sending<'a>, Delivery> {
        let Record { topic, partition, key, payload, headers } = record;
        let placed_by = key.filter(|_| partition.is_none());
        if let Some(partition) = placed_by.and_then(|key| self.leaders.leaderless(topic, key)) {
            return Err(leaderless(topic, partition));
        }
        let headers = Some(headers);
        let record = FutureRecord { partition, key, payload, headers, ..FutureRecord::to(topic) };
        match self.client.send_result(record) {
            Ok(report) => Ok(Sending { topic, placed_by, report }),
            Err((error, _)) => Err(self.undelivered(error)),
        }
    }

    async fn wait_for(&self, Sending { topic, placed_by, report }: Sending<'_>) -> Delivery {
        let report = tokio::select! {
            biased;
            // Without `unconstrained`, Tokio's cooperative scheduling could make a report that has
            // arrived look pending.
            report = tokio::task::unconstrained(report) => report,
            // The message stays queued until it times out, so it may still be written. Sending it
            // again then only makes a repeat.
            partition = self.leaders.lost(topic, placed_by.unwrap_or_default()),
                if placed_by.is_some() => return leaderless(topic, partition),
        };
        match report {
            Ok(Ok(at)) => Delivery::Acknowledged { partition: at.partition, offset: at.offset },
            Ok(Err((error, _))) => self.undelivered(error),
            Err(_) => self.undelivered(KafkaError::Canceled),
        }
    }

    fn undelivered(&self, error: KafkaError) -> Delivery {
        match is_about_the_message(&error) {
            true => Delivery::Refused(error.to_string()),
            false => Delivery::Failed(self.context.failed("take a message", error)),
        }
    }

    pub async fn close(self) {
        blocking(move || drop(self)).await;
    }
}

fn leaderless(topic: &str, partition: i32) -> Delivery {
    Delivery::Failed(Error::Leaderless { topic: topic.to_owned(), partition })
}

fn is_about_the_message(error: &KafkaError) -> bool {
    use RDKafkaErrorCode::*;
    matches!(
        error.rdkafka_error_code(),
        Some(MessageSizeTooLarge | MessageBatchTooLarge | InvalidRecord)
    )
}
