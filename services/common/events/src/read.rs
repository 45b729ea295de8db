//! Reads a topic without joining the consumer group or changing its offsets.

use std::{
    collections::BTreeMap,
    time::{Duration, Instant},
};

use rdkafka::{
    Message as _, Offset, TopicPartitionList,
    consumer::Consumer,
    error::{KafkaError, KafkaResult},
    message::BorrowedMessage,
    types::RDKafkaErrorCode,
};
use seckill_domain::{
    EventKind, History, Topic,
    loss::{SealKey, Told},
};
use tokio::sync::mpsc;

use crate::{
    Error, Kafka,
    client::blocking,
    cloud_event::{self, Envelope},
    inspect::{self, Client},
    partitions::Partitions,
    properties::Kind,
};

const PATIENCE: Duration = Duration::from_secs(15);
/// What Postgres loses is its newest commits, and relays publish commits nearly in order. So if a
/// partition has a lost event, one of this many at its end is lost.
const NEWEST_EVENTS: usize = 100;
/// The search of a partition also ends after this many events with no seal, as an upgrade leaves them.
const MOST_UNSEALED: usize = 10_000;
const FIRST_WINDOW: i64 = 256;

/// The first offset and the end of what is to be read, by partition.
type Ranges = BTreeMap<i32, (i64, i64)>;

/// One message of a topic.
pub struct Message<'a> {
    pub(crate) inner: &'a BorrowedMessage<'a>,
    pub(crate) envelope: Envelope<'a>,
}

impl Message<'_> {
    pub fn key(&self) -> Option<&[u8]> {
        self.inner.key()
    }

    pub fn event_type(&self) -> Option<&str> {
        self.envelope.text("ce_type")
    }
}

impl Kafka {
    /// Reads `topic` from its start to its present end, and keeps what `pick` makes of each message.
    pub async fn read_all<T: Send + 'static>(
        &self,
        topic: Topic,
        mut pick: impl FnMut(&Message) -> Option<T> + Send + 'static,
    ) -> Result<Vec<T>, Error> {
        self.with_reader(topic, move |client, name, whole| {
            let mut picked = Vec::new();
            read(client, name, whole, |message| picked.extend(pick(message))).map(|()| picked)
        })
        .await
    }

    /// Sends `events` what the topics of orders and vouchers tell. With `unchecked`, it sends only sealed events, from
    /// the end back to the newest of those that were published before these histories.
    pub async fn read_told(
        &self,
        key: SealKey,
        unchecked: Option<Vec<History>>,
        events: mpsc::Sender<Told>,
    ) -> Result<(), Error> {
        let read = |topic| self.read_told_in(topic, key.clone(), unchecked.clone(), events.clone());
        let (orders, vouchers) = tokio::join!(read(Topic::Orders), read(Topic::Vouchers));
        orders.and(vouchers)
    }

    async fn read_told_in(
        &self,
        topic: Topic,
        key: SealKey,
        unchecked: Option<Vec<History>>,
        events: mpsc::Sender<Told>,
    ) -> Result<(), Error> {
        let open = move |Message { inner, envelope }: &Message| {
            let sealed_in = cloud_event::event(*inner, envelope).and_then(|it| key.sealed_in(&it));
            Told::of(envelope.text("ce_type")?, inner.payload()?, sealed_in)
        };
        // If the receiver has failed, it reports that itself.
        let send = move |told| drop(events.blocking_send(told));
        self.with_reader(topic, move |client, name, mut unread| {
            let Some(unchecked) = unchecked else {
                return read(client, name, unread, |message| {
                    open(message).into_iter().for_each(&send)
                });
            };
            let (mut window, mut seen) = (FIRST_WINDOW, BTreeMap::<i32, (usize, usize)>::new());
            while !unread.is_empty() {
                let tails = unread.iter_mut().map(|(id, (start, end))| {
                    let from = (*end - window).max(*start);
                    (*id, (from, std::mem::replace(end, from)))
                });
                read(client, name, tails.collect(), |message| {
                    let Some(told) = open(message) else { return };
                    let (telling, unsealed) = seen.entry(message.inner.partition()).or_default();
                    let Some(history) = told.sealed_in else { return *unsealed += 1 };
                    // A lost confirmation is simply made again, so it says nothing of what else is lost.
                    *telling += usize::from(
                        !unchecked.contains(&history) && told.kind != EventKind::OrderConfirmed,
                    );
                    send(told);
                })?;
                unread.retain(|id, (start, end)| {
                    let (telling, unsealed) = seen.get(id).copied().unwrap_or_default();
                    start < end && telling < NEWEST_EVENTS && unsealed < MOST_UNSEALED
                });
                window *= 8;
            }
            Ok(())
        })
        .await
    }

    /// Gives `work` a client, the topic's name and all that the topic has now.
    async fn with_reader<T: Send + 'static>(
        &self,
        topic: Topic,
        work: impl FnOnce(&Client, &str, Ranges) -> KafkaResult<T> + Send + 'static,
    ) -> Result<T, Error> {
        let name = self.topic(topic);
        let (client, context) = self.client::<Client>(Kind::Reader { group: self.group() })?;
        blocking(move || {
            let failed = |error| {
                inspect::drain_complaints(&client);
                context.failed("read a topic", error)
            };
            let found = Partitions::fetch(client.client(), &name, inspect::FIRST_TIMEOUT);
            let Some(partitions) = found.map_err(failed)? else {
                return Err(Error::MissingTopic(name));
            };
            if let Some(&partition) = partitions.leaderless.first() {
                return Err(Error::Leaderless { topic: name, partition });
            }
            let whole = inspect::bounds(&client, &name, &partitions.led);
            whole.and_then(|whole| work(&client, &name, whole)).map_err(failed)
        })
        .await
    }
}

fn read(
    client: &Client,
    topic: &str,
    mut unread: Ranges,
    mut visit: impl FnMut(&Message),
) -> KafkaResult<()> {
    unread.retain(|_, (start, end)| start < end);
    let mut starts = TopicPartitionList::new();
    for (id, (start, _)) in &unread {
        starts.add_partition_offset(topic, *id, Offset::Offset(*start))?;
    }
    client.assign(&starts)?;
    let mut heard = Instant::now();
    let mut cause = KafkaError::MessageConsumption(RDKafkaErrorCode::OperationTimedOut);
    while !unread.is_empty() {
        match client.poll(Duration::from_millis(100)) {
            Some(Ok(message)) => {
                heard = Instant::now();
                let Some((_, end)) = unread.get(&message.partition()) else { continue };
                if message.offset() + 1 >= *end {
                    unread.remove(&message.partition());
                }
                visit(&Message { envelope: Envelope::of(&message), inner: &message });
            }
            Some(Err(KafkaError::PartitionEOF(partition))) => drop(unread.remove(&partition)),
            _ if heard.elapsed() > PATIENCE => {
                client.unassign()?;
                return Err(cause);
            }
            Some(Err(error)) => cause = error,
            None => {}
        }
    }
    Ok(())
}
