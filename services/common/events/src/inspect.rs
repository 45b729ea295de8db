//! Looks at the topics and at the consumer group's progress, without joining the group.

use std::{
    collections::BTreeMap,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use rdkafka::{
    Offset, TopicPartitionList,
    consumer::{BaseConsumer, Consumer},
    error::{KafkaError, KafkaResult},
    types::RDKafkaErrorCode,
};
use seckill_domain::Topic;

use crate::{
    Error, Kafka,
    client::{Closing, Context, blocking},
    partitions::Partitions,
    properties::Kind,
};

pub(crate) const TIMEOUT: Duration = Duration::from_secs(3);
/// The timeout of a client's first request. It is longer because that request also waits for TLS
/// and the login, and because a command does not try again.
pub(crate) const FIRST_TIMEOUT: Duration = Duration::from_secs(10);

pub(crate) type Client = BaseConsumer<Context>;

#[derive(Clone)]
pub struct Inspector {
    kafka: Kafka,
    client: Arc<Closing<Client>>,
    is_new: Arc<AtomicBool>,
}

/// How far the consumer group has got in the orders topic, by partition. It leaves out the
/// partitions that have no leader, so that they hold up nothing else.
#[derive(Debug, Clone)]
pub struct Progress {
    topic: String,
    partitions: BTreeMap<i32, Position>,
    leaderless: Vec<i32>,
}

#[derive(Debug, Clone, Copy)]
struct Position {
    /// The first offset that the group has yet to apply.
    next: i64,
    end: i64,
}

impl Progress {
    /// Messages that the group has yet to apply.
    pub fn lag(&self) -> i64 {
        self.partitions.values().map(|at| at.end - at.next).sum()
    }

    /// Fails if a partition was left out, for a caller who must know about all of them.
    pub fn require_complete(&self) -> Result<(), Error> {
        match self.leaderless.first() {
            Some(&partition) => Err(Error::Leaderless { topic: self.topic.clone(), partition }),
            None => Ok(()),
        }
    }

    pub(crate) fn is_behind_in(&self, partition: i32) -> bool {
        self.partitions.get(&partition).is_some_and(|at| at.next < at.end)
    }

    /// Whether the group has applied every message that the topic had at `earlier`. If the topic
    /// has been replaced since then, or `earlier` left a partition out, the messages that are there
    /// now count instead.
    pub fn has_passed(&self, earlier: &Self) -> bool {
        self.partitions.iter().all(|(partition, at)| {
            let unknown = if earlier.leaderless.contains(partition) { at.end } else { 0 };
            at.next >= earlier.partitions.get(partition).map_or(unknown, |it| it.end).min(at.end)
        })
    }
}

impl Kafka {
    pub fn inspector(&self) -> Result<Inspector, Error> {
        let (client, _) = self.client(Kind::Inspector { group: self.group() })?;
        let (client, is_new) = (Arc::new(Closing::new(client)), Arc::new(AtomicBool::new(true)));
        Ok(Inspector { kafka: self.clone(), client, is_new })
    }
}

impl Inspector {
    /// The topics that do not exist. It fails if Kafka cannot be reached.
    pub async fn missing_topics(&self) -> Result<Vec<Topic>, Error> {
        let names = Topic::ALL.map(|topic| (topic, self.kafka.topic(topic)));
        let timeout = self.timeout();
        self.ask("describe the topics", move |client| {
            let mut missing = Vec::new();
            for (topic, name) in names {
                match Partitions::fetch(client.client(), &name, timeout) {
                    Err(KafkaError::MetadataFetch(RDKafkaErrorCode::TopicAuthorizationFailed)) => {
                        return Ok(Err(Error::ForbiddenTopic(name)));
                    }
                    found => missing.extend(found?.is_none().then_some(topic)),
                }
            }
            Ok(Ok(missing))
        })
        .await?
    }

    /// Succeeds if Kafka answers and has every topic.
    pub async fn check(&self) -> Result<(), Error> {
        match self.missing_topics().await?.first() {
            Some(topic) => Err(Error::MissingTopic(self.kafka.topic(*topic))),
            None => Ok(()),
        }
    }

    pub async fn progress(&self) -> Result<Progress, Error> {
        let topic = self.kafka.topic(Topic::Orders);
        let missing = Error::MissingTopic(topic.clone());
        let timeout = self.timeout();
        let progress = self.ask("report the consumer group's progress", move |client| {
            let Some(Partitions { led: ids, leaderless, .. }) =
                Partitions::fetch(client.client(), &topic, timeout)?
            else {
                return Ok(None);
            };
            if ids.is_empty() {
                return Ok(Some(Progress { topic, partitions: BTreeMap::new(), leaderless }));
            }
            // The committed offsets are read before the end offsets. So they can be past the end
            // only if the topic was replaced.
            let committed =
                offsets(&client.committed_offsets(list(&topic, &ids, Offset::Invalid)?, TIMEOUT)?)?;
            let positions = bounds(client, &topic, &ids)?.into_iter().map(|(id, (start, end))| {
                let next = committed.get(&id).copied().filter(|next| (start..=end).contains(next));
                (id, Position { next: next.unwrap_or(start), end })
            });
            Ok(Some(Progress { partitions: positions.collect(), topic, leaderless }))
        });
        let progress = progress.await?.ok_or(missing)?;
        if progress.partitions.is_empty() {
            progress.require_complete()?;
        }
        Ok(progress)
    }

    pub(crate) fn timeout(&self) -> Duration {
        if self.is_new.swap(false, Ordering::Relaxed) { FIRST_TIMEOUT } else { TIMEOUT }
    }

    pub(crate) async fn ask<T: Send + 'static>(
        &self,
        operation: &'static str,
        question: impl FnOnce(&Client) -> KafkaResult<T> + Send + 'static,
    ) -> Result<T, Error> {
        let closing = Arc::clone(&self.client);
        blocking(move || {
            let client = &**closing;
            let answer = question(client);
            drain_complaints(client);
            if answer.is_ok() {
                client.context().forget_complaint();
            }
            answer.map_err(|error| client.context().failed(operation, error))
        })
        .await
    }
}

/// librdkafka queues its error reports until the client is polled. A poll ends at each report, with
/// or without a result.
pub(crate) fn drain_complaints(client: &Client) {
    while client.poll(Duration::from_millis(1)).is_some() {}
}

/// The first offset and the end of each partition.
pub(crate) fn bounds(
    client: &Client,
    topic: &str,
    ids: &[i32],
) -> KafkaResult<BTreeMap<i32, (i64, i64)>> {
    let resolve = |offset| offsets(&client.offsets_for_times(list(topic, ids, offset)?, TIMEOUT)?);
    let (starts, ends) = (resolve(Offset::Beginning)?, resolve(Offset::End)?);
    let unknown = KafkaError::MetadataFetch(RDKafkaErrorCode::OffsetNotAvailable);
    let both = |id: &i32| Some((*id, (*starts.get(id)?, *ends.get(id)?)));
    ids.iter().map(both).collect::<Option<_>>().ok_or(unknown)
}

pub(crate) fn list(topic: &str, ids: &[i32], offset: Offset) -> KafkaResult<TopicPartitionList> {
    let mut list = TopicPartitionList::new();
    ids.iter().try_for_each(|id| list.add_partition_offset(topic, *id, offset))?;
    Ok(list)
}

pub(crate) fn offsets(list: &TopicPartitionList) -> KafkaResult<BTreeMap<i32, i64>> {
    let mut offsets = BTreeMap::new();
    for element in list.elements() {
        element.error()?;
        if let Offset::Offset(offset) = element.offset() {
            offsets.insert(element.partition(), offset);
        }
    }
    Ok(offsets)
}
