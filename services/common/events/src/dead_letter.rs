//! The dead-letter topic: each message as it was received, with its reason and origin in headers.

use std::collections::{BTreeMap, HashSet};

use rdkafka::{
    Message as _,
    message::{BorrowedMessage, Header, OwnedHeaders},
};
use seckill_domain::Topic;

use crate::{
    Batch, Content, Delivery, Error, Fault, Kafka, Producer, Reason,
    cloud_event::{self, Envelope},
    produce::Record,
};

const REASON: &str = "seckill_reason";
const DETAIL: &str = "seckill_detail";
const ORIGIN_TOPIC: &str = "seckill_origin_topic";
const ORIGIN_PARTITION: &str = "seckill_origin_partition";
const ORIGIN_OFFSET: &str = "seckill_origin_offset";
/// On a discard note: the `PARTITION:OFFSET` in the dead-letter topic of the letter that it discards.
pub(crate) const DISCARDS: &str = "seckill_discards";
/// Set when the original was too large to be kept with the added headers.
const ORIGINAL_DROPPED: &str = "seckill_original_dropped";

/// A message that the consumer could not apply.
#[derive(Debug, Clone)]
pub struct DeadLetter {
    /// Where it was in the orders topic, as `PARTITION:OFFSET`.
    pub origin: String,
    pub key: Option<String>,
    pub fault: Fault,
    /// What the message means to this build.
    pub content: Content,
    /// The partition and offset of each copy in the dead-letter topic that has not been discarded.
    pub(crate) places: Vec<(i32, i64)>,
}

impl DeadLetter {
    pub fn is_discarded(&self) -> bool {
        self.places.is_empty()
    }
}

impl Producer {
    /// Sends the messages at the given places of `batch` to the dead-letter topic.
    pub async fn send_to_dead_letters(
        &self,
        batch: &Batch<'_>,
        faults: &[(usize, Fault)],
    ) -> Result<(), Error> {
        let topic = self.kafka.topic(Topic::DeadLetters);
        self.leaders.refresh(&topic).await;
        let letter = |(index, fault): &(usize, Fault), whole| {
            letter(&topic, &batch.messages[*index], fault, whole)
        };
        let deliveries =
            self.deliver(faults.iter().map(|fault| letter(fault, true)).collect()).await;
        for (fault, mut delivery) in faults.iter().zip(deliveries) {
            // Dead letters need not stay in order. So if a letter's own partition is down, any
            // other will do.
            let mut partition = None;
            if matches!(delivery, Delivery::Failed(Error::Leaderless { .. })) {
                partition = self.leaders.substitute(&topic);
                let moved = Record { partition, ..letter(fault, true) };
                delivery = self.deliver(vec![moved]).await.remove(0);
            }
            // Kafka may have refused the letter because of another message in its batch, so it is
            // first sent again alone. If that is refused too, it is sent without the original
            // message. A letter that can never be sent would stop the consumer at its partition.
            for whole in [true, false] {
                if matches!(delivery, Delivery::Refused(_)) {
                    let alone = Record { partition, ..letter(fault, whole) };
                    delivery = self.deliver(vec![alone]).await.remove(0);
                }
            }
            acknowledged(delivery)?;
        }
        Ok(())
    }
}

pub(crate) fn acknowledged(delivery: Delivery) -> Result<(), Error> {
    match delivery {
        Delivery::Acknowledged { .. } => Ok(()),
        Delivery::Failed(error) => Err(error),
        Delivery::Refused(why) => Err(Error::LetterRefused(why)),
    }
}

/// Adds the headers that every message of the dead-letter topic has.
pub(crate) fn explain(
    headers: OwnedHeaders,
    fault: &Fault,
    [topic, partition, offset]: [&str; 3],
) -> OwnedHeaders {
    let added = [
        (REASON, fault.reason.as_str()),
        (DETAIL, &fault.detail),
        (ORIGIN_TOPIC, topic),
        (ORIGIN_PARTITION, partition),
        (ORIGIN_OFFSET, offset),
    ];
    added
        .into_iter()
        .fold(headers, |all, (key, value)| all.insert(Header { key, value: Some(value) }))
}

fn letter<'a>(
    topic: &'a str,
    message: &'a BorrowedMessage,
    fault: &Fault,
    whole: bool,
) -> Record<'a> {
    // With the header `DISCARDS`, the letter would be read as a discard note.
    let kept = Envelope::of(message).0.into_iter().filter(|it| whole && it.key != DISCARDS);
    let dropped = (!whole).then_some(Header { key: ORIGINAL_DROPPED, value: Some(&b"true"[..]) });
    let headers = kept.chain(dropped).fold(OwnedHeaders::new(), OwnedHeaders::insert);
    let (partition, offset) = (message.partition().to_string(), message.offset().to_string());
    let headers = explain(headers, fault, [message.topic(), &partition, &offset]);
    let (key, payload) = if whole { (message.key(), message.payload()) } else { (None, None) };
    Record { topic, partition: None, key, payload, headers }
}

impl Kafka {
    /// Every dead letter that Kafka still keeps, also the discarded ones. One that was sent twice
    /// counts once.
    pub async fn dead_letters(&self) -> Result<Vec<DeadLetter>, Error> {
        let found = self.read_all(Topic::DeadLetters, |message| Some(Stored::of(message))).await?;
        let (mut letters, mut discarded) = (BTreeMap::<_, DeadLetter>::new(), HashSet::new());
        for stored in found {
            match stored {
                Stored::Note(place) => drop(discarded.insert(place)),
                Stored::Letter(mut letter) => {
                    // A replaced topic uses its offsets again, so the key is part of the identity.
                    let identity = (letter.origin.clone(), letter.key.clone());
                    let earlier = letters.remove(&identity).map(|earlier| earlier.places);
                    letter.places.extend(earlier.unwrap_or_default());
                    letters.insert(identity, letter);
                }
            }
        }
        for letter in letters.values_mut() {
            let places = &mut letter.places;
            places.retain(|(partition, at)| !discarded.contains(&format!("{partition}:{at}")));
        }
        Ok(letters.into_values().collect())
    }
}

/// A message of the dead-letter topic.
enum Stored {
    Letter(DeadLetter),
    /// Discards the letter at this `PARTITION:OFFSET`.
    Note(String),
}

impl Stored {
    fn of(message: &crate::Message) -> Self {
        if let Some(place) = message.envelope.text(DISCARDS) {
            return Self::Note(place.to_owned());
        }
        let text = |name| message.envelope.text(name).unwrap_or("?");
        let reason = Reason::ALL.into_iter().find(|reason| reason.as_str() == text(REASON));
        Self::Letter(DeadLetter {
            origin: format!("{}:{}", text(ORIGIN_PARTITION), text(ORIGIN_OFFSET)),
            key: message.key().map(|key| String::from_utf8_lossy(key).into_owned()),
            fault: reason.unwrap_or(Reason::Malformed).because(text(DETAIL)),
            content: cloud_event::decode(&message.envelope, message.inner.payload()),
            places: vec![(message.inner.partition(), message.inner.offset())],
        })
    }
}
