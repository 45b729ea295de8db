//! Reads a whole topic without joining the consumer group or changing its offsets.

use std::time::{Duration, Instant};

use rdkafka::{
    Message as _, Offset,
    consumer::Consumer,
    error::{KafkaError, KafkaResult},
    message::BorrowedMessage,
    types::RDKafkaErrorCode,
};
use seckill_domain::Topic;

use crate::{
    Error, Kafka,
    client::blocking,
    cloud_event::Envelope,
    inspect::{self, Client},
    partitions::Partitions,
    properties::Kind,
};

const PATIENCE: Duration = Duration::from_secs(15);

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
            let mut picked = Vec::new();
            read(&client, &name, &partitions.led, |message| picked.extend(pick(message)))
                .map_err(failed)?;
            Ok(picked)
        })
        .await
    }
}

fn read(
    client: &Client,
    topic: &str,
    ids: &[i32],
    mut visit: impl FnMut(&Message),
) -> KafkaResult<()> {
    let mut unread = inspect::bounds(client, topic, ids)?;
    unread.retain(|_, (start, end)| start < end);
    let ids: Vec<i32> = unread.keys().copied().collect();
    client.assign(&inspect::list(topic, &ids, Offset::Beginning)?)?;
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
