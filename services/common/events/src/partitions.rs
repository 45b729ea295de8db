//! A topic's partitions as the brokers describe them, and the partition that a key belongs to.

use std::time::Duration;

use rdkafka::{
    ClientContext,
    client::Client,
    error::{KafkaError, KafkaResult},
    types::RDKafkaErrorCode,
};

#[derive(Debug, Clone, Default)]
pub(crate) struct Partitions {
    /// The ids of those that have a leader.
    pub led: Vec<i32>,
    pub leaderless: Vec<i32>,
    /// The fewest replicas that one of them has.
    pub replicas: usize,
    /// How many brokers are up.
    pub brokers: usize,
}

impl Partitions {
    /// `None` if the topic does not exist. It blocks.
    pub(crate) fn fetch(
        client: &Client<impl ClientContext>,
        topic: &str,
        timeout: Duration,
    ) -> KafkaResult<Option<Self>> {
        let metadata = client.fetch_metadata(Some(topic), timeout)?;
        let Some(topic) = metadata.topics().first() else { return Ok(None) };
        match topic.error().map(RDKafkaErrorCode::from) {
            None => {}
            Some(RDKafkaErrorCode::UnknownTopicOrPartition) => return Ok(None),
            Some(code) => return Err(KafkaError::MetadataFetch(code)),
        }
        let replicas = topic.partitions().iter().map(|it| it.replicas().len()).min().unwrap_or(0);
        let mut found = Self { replicas, brokers: metadata.brokers().len(), ..Self::default() };
        for partition in topic.partitions() {
            let list = if partition.leader() < 0 { &mut found.leaderless } else { &mut found.led };
            list.push(partition.id());
        }
        Ok(Some(found))
    }

    /// Where librdkafka's `murmur2_random` will put `key`. Only librdkafka places messages, so a
    /// mistake here could delay one and never misplace it.
    pub(crate) fn of_key(&self, key: &[u8]) -> Option<i32> {
        let count = u32::try_from(self.led.len() + self.leaderless.len()).ok()?;
        (murmur2(key) & 0x7fff_ffff).checked_rem(count).map(u32::cast_signed)
    }
}

/// MurmurHash2 with Kafka's seed. The rdkafka crate has no safe way to call librdkafka's.
fn murmur2(key: &[u8]) -> u32 {
    const M: u32 = 0x5bd1_e995;
    let (words, tail) = key.as_chunks::<4>();
    let mut hash = words.iter().fold(0x9747_b28c ^ key.len() as u32, |hash, word| {
        let word = u32::from_le_bytes(*word).wrapping_mul(M);
        hash.wrapping_mul(M) ^ (word ^ (word >> 24)).wrapping_mul(M)
    });
    if !tail.is_empty() {
        let word = tail.iter().rfold(0, |word, byte| (word << 8) | u32::from(*byte));
        hash = (hash ^ word).wrapping_mul(M);
    }
    hash = (hash ^ (hash >> 13)).wrapping_mul(M);
    hash ^ (hash >> 15)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The values are those of the test in librdkafka's `rdmurmur2.c`, which are the Java client's.
    #[test]
    fn keys_of_every_length_hash_as_in_kafka() {
        for (key, hash) in [
            ("", 0x106e_08d9),
            ("kafka", 0xd067_cf64),
            ("giberish123456789", 0x8f55_2b0c),
            ("1234", 0x9fc9_7b14),
            ("234", 0xe7c0_09ca),
            ("34", 0x8739_30da),
        ] {
            assert_eq!(murmur2(key.as_bytes()), hash, "{key}");
        }
    }
}
