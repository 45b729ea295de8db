//! Takes dead letters off the list.
//!
//! Kafka cannot delete a single message. So a discard note is written to the same topic, and it
//! names the letter's partition and offset. The note is newer than the letter, so Kafka does not
//! remove it before the letter.

use rdkafka::message::{Header, OwnedHeaders};
use seckill_domain::Topic;

use crate::{
    DeadLetter, Error, Kafka,
    dead_letter::{DISCARDS, acknowledged, explain},
    produce::Record,
};

/// Far fewer than librdkafka's queue holds.
const BATCH_NOTES: usize = 5_000;

impl Kafka {
    /// After this, [`DeadLetter::is_discarded`] holds for the letters. It is safe to repeat.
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
            result = deliveries.into_iter().try_for_each(acknowledged);
            if result.is_err() {
                break;
            }
        }
        producer.close().await;
        result
    }
}

/// A note has the key of its letter, and the headers that the topic's schema requires.
fn note<'a>(
    topic: &'a str,
    orders: &str,
    letter: &'a DeadLetter,
    (partition, offset): (i32, i64),
) -> Record<'a> {
    let (origin_partition, origin_offset) = letter.origin.split_once(':').unwrap_or_default();
    let place = format!("{partition}:{offset}");
    let headers = OwnedHeaders::new().insert(Header { key: DISCARDS, value: Some(&place) });
    let headers = explain(headers, &letter.fault, [orders, origin_partition, origin_offset]);
    let key = letter.key.as_deref().map(str::as_bytes);
    Record { topic, partition: Some(partition), key, payload: None, headers }
}
