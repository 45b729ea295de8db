//! Takes dead letters off the list.
//!
//! Kafka cannot delete a single message. So a discard note is written to the same topic, and it
//! names the letter's partition and offset. The note is newer than the letter, so Kafka does not
//! remove it before the letter.

use rdkafka::message::{Header, OwnedHeaders};
use seckill_domain::Topic;

use crate::{
    DeadLetter, Delivery, Error, Kafka,
    dead_letter::{DETAIL, ORIGIN_OFFSET, ORIGIN_PARTITION, ORIGIN_TOPIC, REASON},
    produce::Record,
};

/// On a note: the `PARTITION:OFFSET` in the dead-letter topic of the message that it discards.
pub(crate) const DISCARDS: &str = "seckill_discards";

/// Far fewer than librdkafka's queue holds.
const BATCH_NOTES: usize = 5_000;

impl Kafka {
    /// After this, [`Kafka::dead_letters`] leaves the letters out. It is safe to repeat.
    pub async fn discard(&self, letters: &[DeadLetter]) -> Result<(), Error> {
        let (topic, orders) = (self.topic(Topic::DeadLetters), self.topic(Topic::Orders));
        let copies: Vec<_> = letters
            .iter()
            .flat_map(|letter| letter.places.iter().map(move |place| (letter, *place)))
            .collect();
        let producer = self.producer()?;
        let mut result = Ok(());
        for copies in copies.chunks(BATCH_NOTES) {
            let notes = copies.iter().map(|(letter, place)| note(&topic, &orders, letter, *place));
            let deliveries = producer.deliver(notes.collect()).await;
            result = deliveries.into_iter().try_for_each(|delivery| match delivery {
                Delivery::Acknowledged { .. } => Ok(()),
                Delivery::Failed(error) => Err(error),
                Delivery::Refused(why) => Err(Error::LetterRefused(why)),
            });
            if result.is_err() {
                break;
            }
        }
        producer.close().await;
        result
    }
}

/// A note has the key and the headers of its letter. So a reader that does not know about notes
/// takes it for a repeat of that letter.
fn note<'a>(
    topic: &'a str,
    orders: &str,
    letter: &'a DeadLetter,
    (partition, offset): (i32, i64),
) -> Record<'a> {
    let (origin_partition, origin_offset) = letter.origin.split_once(':').unwrap_or_default();
    let place = format!("{partition}:{offset}");
    let headers = [
        (REASON, letter.fault.reason.as_str()),
        (DETAIL, &letter.fault.detail),
        (ORIGIN_TOPIC, orders),
        (ORIGIN_PARTITION, origin_partition),
        (ORIGIN_OFFSET, origin_offset),
        (DISCARDS, &place),
    ];
    let headers = headers.map(|(key, value)| Header { key, value: Some(value) });
    Record {
        topic,
        partition: Some(partition),
        key: letter.key.as_deref().map(str::as_bytes),
        payload: None,
        headers: headers.into_iter().fold(OwnedHeaders::new(), OwnedHeaders::insert),
    }
}
