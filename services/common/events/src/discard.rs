//! Takes dead letters off the list.
//!
//! Kafka cannot delete one message. So a note goes into the same topic and names the letter's places
//! there. The note is younger than the letter, so it ages out no sooner.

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

/// It has the key and the headers of its letter, so a reader that knows no notes sees a repeat.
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
