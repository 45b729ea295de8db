//! What the topics of events hold now, and for how long they keep it.

use std::collections::BTreeMap;

use rdkafka::{
    Offset, TopicPartitionList,
    admin::{AdminClient, AdminOptions, ResourceSpecifier},
    consumer::Consumer,
};
use seckill_domain::Topic;

use crate::{
    Error, Inspector, Kafka,
    client::Closing,
    inspect::{self, FIRST_TIMEOUT, TIMEOUT},
    partitions::Partitions,
    properties::Kind,
};

/// The index of a topic in a list, and one of its partitions.
pub(crate) type Place = (usize, i32);
/// Every partition of the topics. One that has no leader has no extent.
pub(crate) type Extents = BTreeMap<Place, Option<Extent>>;

pub(crate) struct Extent {
    pub start: i64,
    pub end: i64,
    /// The first message that was sent after the time that was asked about, or else the end.
    pub first_later: i64,
}

impl Inspector {
    /// `time_ms` gives the time to ask each partition about.
    pub(crate) async fn extents(
        &self,
        topics: Vec<String>,
        time_ms: impl Fn(Place) -> i64 + Send + 'static,
    ) -> Result<Extents, Error> {
        let timeout = self.timeout();
        self.ask("list the topics' offsets", move |client| {
            let mut extents = Extents::new();
            for (index, topic) in topics.into_iter().enumerate() {
                let Some(Partitions { led, leaderless, .. }) =
                    Partitions::fetch(client.client(), &topic, timeout)?
                else {
                    return Ok(Err(Error::MissingTopic(topic)));
                };
                extents.extend(leaderless.into_iter().map(|id| ((index, id), None)));
                if led.is_empty() {
                    continue;
                }
                // The ends come first, so that a message that arrives in between is after them.
                let bounds = inspect::bounds(client, &topic, &led)?;
                let mut times = TopicPartitionList::new();
                for id in led {
                    let later = time_ms((index, id)).saturating_add(1);
                    times.add_partition_offset(&topic, id, Offset::Offset(later))?;
                }
                let firsts = inspect::offsets(&client.offsets_for_times(times, TIMEOUT)?)?;
                for (id, (start, end)) in bounds {
                    let first_later = firsts.get(&id).map_or(end, |first| end.min(*first));
                    extents.insert((index, id), Some(Extent { start, end, first_later }));
                }
            }
            Ok(Ok(extents))
        })
        .await?
    }
}

impl Kafka {
    /// The shortest retention among the topics of events, or `None` if they keep everything. If the login may
    /// not read a topic's settings, it counts as having the retention of a new topic.
    pub async fn retention_seconds(&self) -> Result<Option<i64>, Error> {
        let (admin, context) = self.client(Kind::Admin)?;
        let admin = Closing::<AdminClient<_>>::new(admin);
        let names = Topic::OF_EVENTS.map(|topic| self.topic(topic));
        let topics = names.each_ref().map(|name| ResourceSpecifier::Topic(name));
        let options = AdminOptions::new().request_timeout(Some(FIRST_TIMEOUT));
        let described = admin.describe_configs(&topics, &options).await;
        let described = described.map_err(|error| context.failed("describe the topics", error))?;
        let usual_ms = i64::from(self.settings.kafka_retention_hours) * 3_600_000;
        let retentions_ms = described.into_iter().map(|config| {
            let ms =
                config.ok().and_then(|it| it.get("retention.ms")?.value.as_ref()?.parse().ok());
            ms.unwrap_or(usual_ms)
        });
        Ok(retentions_ms.filter(|ms| *ms >= 0).min().map(|ms| ms / 1_000))
    }
}
