//! The consumer group's view of the orders topic: batches in, offsets stored once they are applied.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use futures_util::FutureExt;
use parking_lot::Mutex;
use rdkafka::{
    Message, Offset, TopicPartitionList,
    consumer::{CommitMode, Consumer, StreamConsumer},
    message::BorrowedMessage,
};
use seckill_domain::Topic;

use crate::{
    Content, Error, Kafka, Progress,
    client::{Context, blocking},
    cloud_event::{self, Envelope},
    properties::Kind,
    stall::Stalls,
    trouble::Trouble,
};

/// The pause between seckill's own commits for one partition. A commit costs the broker as much as
/// a batch of messages does.
const COMMIT_GAP: Duration = Duration::from_secs(1);

/// One member of the consumer group. After an error, close it and join again.
pub struct Subscription {
    client: StreamConsumer<Context>,
    topic: String,
    stalls: Mutex<Stalls>,
    /// When [`Batch::finish`] last committed each partition's offset.
    committed_at: Mutex<HashMap<i32, Instant>>,
}

/// Messages that have been received and not yet applied.
pub struct Batch<'a> {
    subscription: &'a Subscription,
    pub(crate) messages: Vec<BorrowedMessage<'a>>,
}

impl Kafka {
    pub fn subscribe(&self) -> Result<Subscription, Error> {
        let (client, context) =
            self.client::<StreamConsumer<_>>(Kind::Member { group: self.group() })?;
        let topic = self.topic(Topic::Orders);
        client.subscribe(&[&topic]).map_err(|error| context.failed("subscribe", error))?;
        Ok(Subscription { client, topic, stalls: Mutex::default(), committed_at: Mutex::default() })
    }
}

impl Subscription {
    /// Waits for a message, then takes up to `most` of what has arrived. Cancelling loses nothing.
    pub async fn next_batch(&self, most: usize) -> Result<Batch<'_>, Error> {
        let mut messages = Vec::new();
        while messages.len() < most {
            // Without `unconstrained`, Tokio's cooperative scheduling could make a full queue look
            // empty.
            let next = tokio::task::unconstrained(self.client.recv());
            let next = if messages.is_empty() { Some(next.await) } else { next.now_or_never() };
            match next {
                Some(Ok(message)) => messages.push(message),
                Some(Err(error)) => {
                    let (trouble, context) = (Trouble::of(&error), self.client.context());
                    let error = context.failed("deliver messages", error);
                    match trouble {
                        Trouble::Lasting => return Err(error),
                        Trouble::Obstacle => context.note_obstacle(error),
                        Trouble::Routine => {}
                    }
                    tokio::task::consume_budget().await;
                }
                None => break,
            }
        }
        self.stalls.lock().delivered(messages.iter().map(Message::partition));
        Ok(Batch { subscription: self, messages })
    }

    /// Fails while librdkafka keeps meeting an error that it cannot mend, such as a refused join or
    /// a batch that it cannot read. The subscription stays usable.
    pub fn check_obstacles(&self) -> Result<(), Error> {
        self.client.context().recent_obstacle().map_or(Ok(()), Err)
    }

    /// Fails if one of this member's partitions has had messages waiting for a long time and has
    /// delivered none. If `progress` is `None`, that time is counted from zero again. This blocks
    /// on librdkafka's thread, so do not call it often.
    pub fn check_flow(&self, progress: Option<&Progress>) -> Result<(), Error> {
        let assigned = self.client.assignment().map_err(|error| {
            self.client.context().failed("list this member's partitions", error)
        })?;
        let ids = assigned.elements().into_iter().map(|element| element.partition());
        let behind = ids.filter(|id| progress.is_some_and(|progress| progress.is_behind_in(*id)));
        self.stalls
            .lock()
            .behind(behind, Instant::now())
            .map_or(Ok(()), |id| Err(Error::Stalled(id)))
    }

    /// librdkafka's automatic commit never lowers an offset, but the offset must go down after the
    /// topic has been replaced. So seckill also commits each partition that has messages, about
    /// once in `COMMIT_GAP`.
    fn commit_is_due(&self, partitions: impl Iterator<Item = i32> + Clone) -> bool {
        let mut committed_at = self.committed_at.lock();
        let is_recent = |id| committed_at.get(&id).is_some_and(|at| at.elapsed() < COMMIT_GAP);
        let is_due = !partitions.clone().all(is_recent);
        if is_due {
            committed_at.extend(partitions.map(|id| (id, Instant::now())));
        }
        is_due
    }

    /// Commits the stored offsets and leaves the group, so that the others take over at once.
    pub async fn close(self) {
        blocking(move || drop(self)).await;
    }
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
        let commit_is_due = self.subscription.commit_is_due(ends.keys().copied());
        let mut offsets = TopicPartitionList::new();
        let stored = ends
            .into_iter()
            .try_for_each(|(partition, end)| {
                offsets.add_partition_offset(topic, partition, Offset::Offset(end))
            })
            .and_then(|()| client.store_offsets(&offsets))
            .and_then(|()| match commit_is_due {
                true => client.commit(&offsets, CommitMode::Async),
                false => Ok(()),
            });
        if let Err(error) = stored {
            tracing::debug!(%error, "the partitions have moved; their new owner repeats the batch");
        }
    }
}
