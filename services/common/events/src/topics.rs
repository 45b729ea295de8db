//! Creates the namespace's topics.

use std::time::Duration;

use rdkafka::{
    admin::{AdminClient, AdminOptions, NewTopic, TopicReplication},
    error::{KafkaError, KafkaResult},
    types::RDKafkaErrorCode,
};
use seckill_domain::Topic;

use crate::{
    Error, Kafka, Settings,
    client::{Context, blocking},
    properties::Kind,
};

const TIMEOUT: Duration = Duration::from_secs(15);
const USUAL_REPLICAS: i32 = 3;
/// Kafka deletes a segment once its newest message is past the retention. So the oldest one stays
/// longer by the time for which a segment is written to. For a week, this is just above the 4 hours
/// that some providers set as the least `segment.ms`.
pub(crate) const SEGMENTS_IN_RETENTION: u64 = 40;

impl Kafka {
    /// Creates the given topics and returns the names of those that were new. A topic that exists
    /// is left as it is: more partitions would move its keys and break their order.
    pub async fn create_topics(&self, topics: &[Topic]) -> Result<Vec<String>, Error> {
        let (admin, context) = self.client::<AdminClient<_>>(Kind::Admin)?;
        let created = self.create_with_most_replicas(&admin, topics).await;
        blocking(move || drop(admin)).await;
        created.map_err(|error| context.failed("create the topics", error))
    }

    /// Kafka is asked for three replicas first, and for fewer only if it refuses. Counting the
    /// brokers would miss one that is down just now, and the topic would lack its copy for good.
    async fn create_with_most_replicas(
        &self,
        admin: &AdminClient<Context>,
        topics: &[Topic],
    ) -> KafkaResult<Vec<String>> {
        let Settings { kafka_replication, kafka_min_insync_replicas, .. } = *self.settings;
        let fewest = kafka_replication.or(kafka_min_insync_replicas).unwrap_or(1);
        let mut replicas = kafka_replication.unwrap_or(USUAL_REPLICAS.max(fewest));
        loop {
            match self.create(admin, topics, replicas).await {
                Err(KafkaError::AdminOp(RDKafkaErrorCode::InvalidReplicationFactor))
                    if replicas > fewest =>
                {
                    replicas -= 1
                }
                result => return result,
            }
        }
    }

    async fn create(
        &self,
        admin: &AdminClient<Context>,
        topics: &[Topic],
        replicas: i32,
    ) -> KafkaResult<Vec<String>> {
        let settings = &self.settings;
        let retention_ms = u64::from(settings.kafka_retention_hours) * 3_600_000;
        // Two of three, and one of two: any one broker may be down, and writes go on.
        let min_insync = settings.kafka_min_insync_replicas.unwrap_or(replicas - replicas / 2);
        let config = [
            ("retention.ms", retention_ms.to_string()),
            ("segment.ms", (retention_ms / SEGMENTS_IN_RETENTION).to_string()),
            ("min.insync.replicas", min_insync.to_string()),
        ];
        let names: Vec<String> = topics.iter().map(|topic| self.topic(*topic)).collect();
        let wanted = names.iter().map(|name| NewTopic {
            name,
            num_partitions: settings.kafka_partitions,
            replication: TopicReplication::Fixed(replicas),
            config: config.iter().map(|(key, value)| (*key, value.as_str())).collect(),
        });
        let wanted: Vec<NewTopic> = wanted.collect();
        let options =
            AdminOptions::new().request_timeout(Some(TIMEOUT)).operation_timeout(Some(TIMEOUT));
        let mut created = Vec::new();
        for result in admin.create_topics(&wanted, &options).await? {
            match result {
                Ok(name) => created.push(name),
                Err((_, RDKafkaErrorCode::TopicAlreadyExists)) => {}
                Err((_, code)) => return Err(KafkaError::AdminOp(code)),
            }
        }
        Ok(created)
    }
}
