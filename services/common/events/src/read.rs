//! Reads a whole topic as an outsider would, apart from the consumer group.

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
        // librdkafka wants a group even for assigned partitions. Nothing is committed to it.
        let (client, context) = self.client::<Client>(&[
            ("group.id", &format!("{}.reader", self.group())),
            ("enable.auto.commit", "false"),
            ("enable.partition.eof", "true"),
            ("auto.offset.reset", "earliest"),
            ("fetch.queue.backoff.ms", "10"),
            ("fetch.wait.max.ms", "50"),
        ])?;
        blocking(move || {
            let mut picked = Vec::new();
            match read(&client, &name, |message| picked.extend(pick(message))) {
                Ok(true) => Ok(picked),
                Ok(false) => Err(Error::MissingTopic(name)),
                Err(error) => {
                    inspect::drain_complaints(&client);
                    Err(context.failed("read a topic", error))
                }
            }
        })
        .await
    }
}

/// Returns whether the topic exists.
fn read(client: &Client, topic: &str, mut visit: impl FnMut(&Message)) -> KafkaResult<bool> {
    let Some(ids) = inspect::partitions(client, topic)? else { return Ok(false) };
    let mut unread = inspect::bounds(client, topic, &ids)?;
    unread.retain(|_, (start, end)| start < end);
    let ids: Vec<i32> = unread.keys().copied().collect();
    client.assign(&inspect::list(topic, &ids, Offset::Beginning)?)?;
    let mut heard = Instant::now();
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
                return Err(KafkaError::MessageConsumption(RDKafkaErrorCode::OperationTimedOut));
            }
            _ => {}
        }
    }
    Ok(true)
}
