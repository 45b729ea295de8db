//! Creates the namespace's topics.

use std::time::Duration;

use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    error::KafkaError,
    types::RDKafkaErrorCode,
};
use seckill_domain::Topic;

use crate::{Error, Kafka, client::blocking, properties::Kind};

const TIMEOUT: Duration = Duration::from_secs(15);
/// Asks for the broker's default.
const BROKER_DEFAULT: i32 = -1;

impl Kafka {
    /// Creates the given topics and returns the names of those that were new. A topic that exists
    /// is left as it is: more partitions would move its keys and break their order.
    pub async fn create_topics(&self, topics: &[Topic]) -> Result<Vec<String>, Error> {
        let settings = &self.settings;
        let retention_ms = (u64::from(settings.kafka_retention_hours) * 3_600_000).to_string();
        let min_insync = settings.kafka_min_insync_replicas.map(|replicas| replicas.to_string());
        let names: Vec<String> = topics.iter().map(|topic| self.topic(*topic)).collect();
        let wanted: Vec<NewTopic> = names
            .iter()
            .map(|name| {
                let replicas =
                    TopicReplication::Fixed(settings.kafka_replication.unwrap_or(BROKER_DEFAULT));
                let mut topic = NewTopic::new(name, settings.kafka_partitions, replicas)
                    .set("retention.ms", &retention_ms);
                topic.config.extend(
                    min_insync.as_deref().map(|replicas| ("min.insync.replicas", replicas)),
                );
                topic
            })
            .collect();

        let (admin, context) = self.client::<AdminClient<_>>(Kind::Admin)?;
        let options =
            AdminOptions::new().request_timeout(Some(TIMEOUT)).operation_timeout(Some(TIMEOUT));
        let results = admin.create_topics(&wanted, &options).await;
        blocking(move || drop(admin)).await;

        let failed = |error| context.failed("create the topics", error);
        let mut created = Vec::new();
        for result in results.map_err(failed)? {
            match result {
                Ok(name) => created.push(name),
                Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((_, code)) => return Err(failed(KafkaError::AdminOp(code))),
            }
        }
        Ok(created)
    }
}
