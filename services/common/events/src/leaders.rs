//! Tells a producer which partitions have no leader, so that it does not wait for them.
//!
//! The brokers are asked only while a delivery is slow or a partition is known to lack its leader.
//! A healthy cluster gets no extra request.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use rdkafka::producer::{FutureProducer, Producer as _};

use crate::{
    client::{Context, blocking},
    partitions::Partitions,
};

/// How long a delivery may take before the brokers are asked, and how long their answer is trusted.
const FRESH: Duration = Duration::from_millis(200);
const ASK_TIMEOUT: Duration = Duration::from_millis(500);

pub(crate) struct Leaders {
    client: FutureProducer<Context>,
    /// Only the topics in which some partition has no leader.
    impaired: Mutex<HashMap<String, (Instant, Partitions)>>,
}

impl Leaders {
    pub(crate) fn new(client: FutureProducer<Context>) -> Self {
        Self { client, impaired: Mutex::default() }
    }

    /// The partition of `key`, if it is known to have no leader.
    pub(crate) fn leaderless(&self, topic: &str, key: &[u8]) -> Option<i32> {
        let impaired = self.impaired.lock();
        let (_, partitions) = impaired.get(topic)?;
        partitions.of_key(key).filter(|id| partitions.leaderless.contains(id))
    }

    /// A partition with a leader, in a topic where some other has none.
    pub(crate) fn substitute(&self, topic: &str) -> Option<i32> {
        self.impaired.lock().get(topic)?.1.led.first().copied()
    }

    /// Resolves once the partition of `key` is found to have no leader.
    pub(crate) async fn lost(&self, topic: &str, key: &[u8]) -> i32 {
        loop {
            if let Some(partition) = self.leaderless(topic, key) {
                return partition;
            }
            tokio::time::sleep(FRESH).await;
            self.ask(topic).await;
        }
    }

    /// Looks whether the missing leaders of `topic` are back.
    pub(crate) async fn refresh(&self, topic: &str) {
        if self.impaired.lock().get(topic).is_some_and(|(asked, _)| asked.elapsed() > FRESH) {
            self.ask(topic).await;
        }
    }

    async fn ask(&self, topic: &str) {
        let (client, name) = (self.client.clone(), topic.to_owned());
        match blocking(move || Partitions::fetch(client.client(), &name, ASK_TIMEOUT)).await {
            Ok(Some(partitions)) if !partitions.leaderless.is_empty() => {
                self.impaired.lock().insert(topic.to_owned(), (Instant::now(), partitions))
            }
            // Without an answer the messages are sent, and their deliveries report what is wrong.
            _ => self.impaired.lock().remove(topic),
        };
    }
}
