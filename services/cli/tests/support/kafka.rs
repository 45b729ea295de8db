//! Reads and writes the shop's topics as another team would, without the product's own code.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use rdkafka::admin::{AdminClient, AdminOptions, AlterConfig, ResourceSpecifier};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::message::{BorrowedMessage, Header, Headers, OwnedHeaders};
use rdkafka::producer::{FutureProducer, FutureRecord};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::Value;
use tokio::task::spawn_blocking;

use super::wait::PATIENCE;
use super::{Shop, eventually};

const ASK: Duration = Duration::from_secs(10);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Event {
    pub key: String,
    pub headers: BTreeMap<String, String>,
    pub payload: Vec<u8>,
    pub partition: i32,
    pub offset: i64,
}

impl Event {
    /// Empty if there is no such header.
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", String::as_str)
    }

    /// The `ce_type` without its `seckill.`, such as `order.reserved`.
    pub fn kind(&self) -> &str {
        self.header("ce_type").trim_start_matches("seckill.")
    }

    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.payload).unwrap()
    }

    fn from_message(message: &BorrowedMessage<'_>) -> Self {
        let text =
            |bytes: Option<&[u8]>| String::from_utf8_lossy(bytes.unwrap_or_default()).into_owned();
        let headers = message.headers().into_iter().flat_map(Headers::iter);
        Self {
            key: text(message.key()),
            headers: headers.map(|header| (header.key.to_owned(), text(header.value))).collect(),
            payload: message.payload().unwrap_or_default().to_vec(),
            partition: message.partition(),
            offset: message.offset(),
        }
    }
}

#[derive(Clone)]
pub struct Topic {
    pub name: String,
    config: ClientConfig,
}

impl Shop {
    /// `suffix` is `orders.v1`, `vouchers.v1`, `entries.v1` or `orders.v1.dlq`.
    pub fn topic(&self, suffix: &str) -> Topic {
        Topic { name: format!("{}.{suffix}", self.namespace), config: self.kafka_config() }
    }

    /// For a client that reaches the brokers the way the shop's roles do.
    pub fn kafka_config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.setting("SECKILL_KAFKA_BROKERS"));
        let properties = self.optional_setting("SECKILL_KAFKA_PROPERTIES").unwrap_or_default();
        for (name, value) in properties.lines().filter_map(|line| line.split_once('=')) {
            config.set(name, value);
        }
        config
    }
}

impl Topic {
    /// Every message that the topic holds now, in order within each partition.
    pub async fn read(&self) -> Vec<Event> {
        let topic = self.clone();
        spawn_blocking(move || topic.read_blocking()).await.unwrap()
    }

    /// The messages of one [`Event::kind`], once there are at least `count`.
    pub async fn wait_for(&self, count: usize, kind: &str) -> Vec<Event> {
        eventually(&format!("{} has {count} of {kind}", self.name), async || {
            let events: Vec<_> =
                self.read().await.into_iter().filter(|event| event.kind() == kind).collect();
            (events.len() >= count).then_some(events)
        })
        .await
    }

    /// Appends the events' keys, headers and payloads, and waits until Kafka has them.
    pub async fn produce(&self, events: &[Event]) {
        self.produce_to(None, events).await;
    }

    /// [`Topic::produce`] to a given partition, in place of each key's own.
    pub async fn produce_to(&self, partition: Option<i32>, events: &[Event]) {
        let producer: FutureProducer =
            self.config.clone().set("partitioner", "murmur2_random").create().unwrap();
        let send = |event: &Event| {
            let add = |headers: OwnedHeaders, (key, value): (&String, &String)| {
                headers.insert(Header { key, value: Some(value) })
            };
            let headers = event.headers.iter().fold(OwnedHeaders::new(), add);
            let record = FutureRecord { partition, ..FutureRecord::to(&self.name) }
                .key(&event.key)
                .payload(&event.payload)
                .headers(headers);
            producer.send_result(record).map_err(|(error, _)| error).unwrap()
        };
        for delivery in events.iter().map(send).collect::<Vec<_>>() {
            tokio::time::timeout(PATIENCE, delivery).await.unwrap().unwrap().unwrap();
        }
    }

    /// How many messages lie beyond the committed offsets of `group`.
    pub async fn lag(&self, group: &str) -> i64 {
        let (topic, group) = (self.clone(), group.to_owned());
        let lag = move || {
            let consumer = topic.consumer(&group);
            let ends = topic.ends(&consumer);
            let committed =
                consumer.committed_offsets(topic.at_start(ends.keys()), PATIENCE).unwrap();
            let done = committed
                .elements()
                .iter()
                .map(|at| at.offset().to_raw().unwrap().max(0))
                .sum::<i64>();
            ends.values().sum::<i64>() - done
        };
        spawn_blocking(lag).await.unwrap()
    }

    pub async fn delete(&self) {
        let admin: AdminClient<_> = self.config.create().unwrap();
        let options = AdminOptions::new().operation_timeout(Some(ASK));
        admin.delete_topics(&[&self.name], &options).await.unwrap().remove(0).unwrap();
    }

    /// Drops every message, as the end of their retention would.
    pub async fn drop_messages(&self) {
        let mut ends = TopicPartitionList::new();
        for partition in 0..self.leaders().await.len() as i32 {
            ends.add_partition_offset(&self.name, partition, Offset::End).unwrap();
        }
        let admin: AdminClient<_> = self.config.create().unwrap();
        admin
            .delete_records(&ends, &AdminOptions::new().operation_timeout(Some(ASK)))
            .await
            .unwrap();
    }

    /// Sets the largest batch of messages that the topic takes.
    pub async fn limit_bytes(&self, most: &str) {
        self.configure("max.message.bytes", most).await;
    }

    /// Sets one of the topic's settings, and puts the others back to the broker's defaults.
    pub async fn configure(&self, name: &str, value: &str) {
        let admin: AdminClient<_> = self.config.create().unwrap();
        let change = AlterConfig::new(ResourceSpecifier::Topic(&self.name));
        let change = change.set(name, value);
        admin.alter_configs([&change], &AdminOptions::new()).await.unwrap().remove(0).unwrap();
    }

    pub async fn setting(&self, name: &str) -> String {
        let admin: AdminClient<_> = self.config.create().unwrap();
        let topic = ResourceSpecifier::Topic(&self.name);
        let mut described = admin.describe_configs([&topic], &AdminOptions::new()).await.unwrap();
        described.remove(0).unwrap().get(name).unwrap().value.clone().unwrap()
    }

    /// The node id of each partition's leader, or -1 for one that has none.
    pub async fn leaders(&self) -> Vec<i32> {
        let topic = self.clone();
        let leaders = move || {
            let consumer = topic.consumer("test-reader");
            let metadata = consumer.fetch_metadata(Some(&topic.name), PATIENCE).unwrap();
            let partitions = metadata.topics()[0].partitions().iter();
            let by_id: BTreeMap<_, _> = partitions.map(|it| (it.id(), it.leader())).collect();
            by_id.into_values().collect()
        };
        spawn_blocking(leaders).await.unwrap()
    }

    /// How many replicas each partition has.
    pub async fn copies(&self) -> Vec<usize> {
        let topic = self.clone();
        let copies = move || {
            let consumer = topic.consumer("test-reader");
            topic.ends(&consumer);
            let metadata = consumer.fetch_metadata(Some(&topic.name), PATIENCE).unwrap();
            metadata.topics()[0]
                .partitions()
                .iter()
                .map(|partition| partition.replicas().len())
                .collect()
        };
        spawn_blocking(copies).await.unwrap()
    }

    /// Moves `group`, whose consumers must all be stopped, back to the start of the topic.
    pub async fn rewind(&self, group: &str) {
        let (topic, group) = (self.clone(), group.to_owned());
        let rewind = move || {
            let consumer = topic.consumer(&group);
            let start = topic.at_start(topic.ends(&consumer).keys());
            consumer.commit(&start, rdkafka::consumer::CommitMode::Sync).unwrap();
        };
        spawn_blocking(rewind).await.unwrap();
    }

    fn read_blocking(&self) -> Vec<Event> {
        let consumer = self.consumer("test-reader");
        let mut unread = self.ends(&consumer);
        unread.retain(|_, end| *end > 0);
        consumer.assign(&self.at_start(unread.keys())).unwrap();
        let (started, mut events) = (Instant::now(), Vec::new());
        while !unread.is_empty() {
            assert!(started.elapsed() < PATIENCE, "could not read {} up to {unread:?}", self.name);
            if let Some(Ok(message)) = consumer.poll(Duration::from_millis(100)) {
                unread.retain(|partition, end| {
                    *partition != message.partition() || message.offset() + 1 < *end
                });
                events.push(Event::from_message(&message));
            }
        }
        events
    }

    fn consumer(&self, group: &str) -> BaseConsumer {
        let mut config = self.config.clone();
        config
            .set("group.id", group)
            .set("enable.auto.commit", "false")
            .set("fetch.wait.max.ms", "20");
        config.create().unwrap()
    }

    /// Each partition's next offset. Asks again while leaders are being elected.
    fn ends(&self, consumer: &BaseConsumer) -> BTreeMap<i32, i64> {
        let ask = || -> Option<BTreeMap<i32, i64>> {
            let metadata = consumer.fetch_metadata(Some(&self.name), ASK).ok()?;
            let ids =
                metadata.topics().first()?.partitions().iter().map(|partition| partition.id());
            ids.map(|id| Some((id, consumer.fetch_watermarks(&self.name, id, ASK).ok()?.1)))
                .collect()
        };
        let started = Instant::now();
        loop {
            if let Some(ends) = ask().filter(|ends| !ends.is_empty()) {
                return ends;
            }
            assert!(started.elapsed() < PATIENCE, "could not find the ends of {}", self.name);
            std::thread::sleep(Duration::from_millis(100));
        }
    }

    fn at_start<'a>(&self, partitions: impl Iterator<Item = &'a i32>) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for partition in partitions {
            list.add_partition_offset(&self.name, *partition, Offset::Offset(0)).unwrap();
        }
        list
    }
}
