//! The consumer group's view of the orders topic: batches in, offsets stored once they are applied.

use std::{
    collections::BTreeMap,
    sync::{Mutex, MutexGuard, PoisonError},
    time::Instant,
};

use futures_util::FutureExt;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{CommitMode, Consumer, StreamConsumer},
    error::KafkaError,
    message::BorrowedMessage,
};
use seckill_domain::Topic;

use crate::{
    Content, Error, Kafka, Progress,
    client::{Context, blocking},
    cloud_event::{self, Envelope},
    stall::Stalls,
};

/// One member of the consumer group. After an error, close it and join again.
pub struct Subscription {
    client: StreamConsumer<Context>,
    topic: String,
    stalls: Mutex<Stalls>,
}

/// Messages that have been received and not yet applied.
pub struct Batch<'a> {
    subscription: &'a Subscription,
    pub(crate) messages: Vec<BorrowedMessage<'a>>,
}

impl Kafka {
    pub fn subscribe(&self) -> Result<Subscription, Error> {
        let (client, context) = self.client::<StreamConsumer<_>>(&[
            ("group.id", self.group()),
            ("auto.offset.reset", "earliest"),
            // Only offsets that `Batch::finish` has stored are ever committed.
            ("enable.auto.offset.store", "false"),
            ("enable.auto.commit", "true"),
            ("auto.commit.interval.ms", "500"),
            // The broker's minimum: the partitions of a killed member wait this long.
            ("session.timeout.ms", "6000"),
            ("heartbeat.interval.ms", "500"),
            // A member that is stuck on Postgres hands its partitions to one that may not be. It
            // joins again at its next poll, and what it repeats changes nothing.
            ("max.poll.interval.ms", "12000"),
            ("fetch.queue.backoff.ms", "10"),
            ("queued.max.messages.kbytes", "4096"),
            ("fetch.max.bytes", "2097152"),
        ])?;
        let topic = self.topic(Topic::Orders);
        client.subscribe(&[&topic]).map_err(|error| context.failed("subscribe", error))?;
        Ok(Subscription { client, topic, stalls: Mutex::default() })
    }
}

impl Subscription {
    /// Waits for a message, then takes up to `most` of what has arrived. Cancelling loses nothing.
    pub async fn next_batch(&self, most: usize) -> Result<Batch<'_>, Error> {
        let mut messages = Vec::new();
        while messages.len() < most {
            // Tokio's budget would otherwise make a full queue look empty.
            let next = tokio::task::unconstrained(self.client.recv());
            let next = if messages.is_empty() { Some(next.await) } else { next.now_or_never() };
            match next {
                Some(Ok(message)) => messages.push(message),
                Some(Err(error)) if is_lasting(&error) => {
                    return Err(self.client.context().failed("deliver messages", error));
                }
                Some(Err(_)) => tokio::task::consume_budget().await,
                None => break,
            }
        }
        self.stalls().delivered(messages.iter().map(Message::partition));
        Ok(Batch { subscription: self, messages })
    }

    /// Fails if one of this member's partitions has long been behind and has delivered nothing.
    /// Without `progress`, the watch starts afresh. It waits for librdkafka's thread, so call it seldom.
    pub fn check_flow(&self, progress: Option<&Progress>) -> Result<(), Error> {
        let assigned = self.client.assignment().unwrap_or_default();
        let ids = assigned.elements().into_iter().map(|element| element.partition());
        let behind = ids.filter(|id| progress.is_some_and(|progress| progress.is_behind_in(*id)));
        self.stalls().behind(behind, Instant::now()).map_or(Ok(()), |id| Err(Error::Stalled(id)))
    }

    fn stalls(&self) -> MutexGuard<'_, Stalls> {
        self.stalls.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Commits the stored offsets and leaves the group, so that the others take over at once.
    pub async fn close(self) {
        blocking(move || drop(self)).await;
    }
}

/// librdkafka mends a lost connection or membership by itself, but not a topic that was replaced.
fn is_lasting(error: &KafkaError) -> bool {
    use rdkafka::types::RDKafkaErrorCode::*;
    matches!(error, KafkaError::MessageConsumptionFatal(_))
        || matches!(
            error.rdkafka_error_code(),
            Some(
                UnknownTopicOrPartition
                    | UnknownTopic
                    | UnknownPartition
                    | TopicAuthorizationFailed
                    | GroupAuthorizationFailed
            )
        )
}

impl Batch<'_> {
    pub fn count(&self) -> usize {
        self.messages.len()
    }

    /// What each message means, in their order.
    pub fn contents(&self) -> impl Iterator<Item = Content> {
        self.messages
            .iter()
            .map(|message| cloud_event::decode(&Envelope::of(message), message.payload()))
    }

    /// The partition and offset of the message at `index`.
    pub fn position(&self, index: usize) -> (i32, i64) {
        (self.messages[index].partition(), self.messages[index].offset())
    }

    /// Marks the batch as applied. Call it only after its transaction has committed.
    pub fn finish(self) {
        let ends: BTreeMap<i32, i64> = self
            .messages
            .iter()
            .map(|message| (message.partition(), message.offset() + 1))
            .collect();
        let Subscription { client, topic, .. } = self.subscription;
        let mut offsets = TopicPartitionList::new();
        let stored = ends
            .into_iter()
            .try_for_each(|(partition, end)| {
                offsets.add_partition_offset(topic, partition, Offset::Offset(end))
            })
            .and_then(|()| client.store_offsets(&offsets))
            // The automatic commit repeats one that fails, but never lowers an offset, as it must
            // once the topic has been replaced.
            .and_then(|()| client.commit(&offsets, CommitMode::Async));
        if let Err(error) = stored {
            tracing::debug!(%error, "the partitions have moved; their new owner repeats the batch");
        }
    }
}
