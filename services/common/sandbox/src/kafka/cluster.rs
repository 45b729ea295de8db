//! Three Kafka nodes. Any one of them may be down.

use std::path::Path;

use super::{Kafka, Quorum, Seat};
use crate::folder::Folder;
use crate::{Error, Settings};

pub struct KafkaCluster {
    brokers: [Kafka; 3],
}

impl KafkaCluster {
    pub async fn start(dir: &Path) -> Result<Self, Error> {
        let [a, b, c] = [Seat::claim(1)?, Seat::claim(2)?, Seat::claim(3)?];
        let quorum = &Quorum::of(&[&a, &b, &c]);
        let launch = |seat: Seat| async move {
            let folder = Folder::claim(&dir.join(format!("node-{}", seat.node_id)))?;
            Kafka::launch(folder, quorum, seat, None, &[]).await
        };
        // Together, because no node is ready before a majority runs.
        Ok(Self { brokers: tokio::try_join!(launch(a), launch(b), launch(c))?.into() })
    }

    /// Their node ids are 1, 2 and 3.
    pub fn brokers(&self) -> &[Kafka; 3] {
        &self.brokers
    }

    pub fn settings(&self) -> Settings {
        vec![(
            "SECKILL_KAFKA_BROKERS",
            self.brokers.each_ref().map(|broker| broker.address().to_string()).join(","),
        )]
    }

    /// Kills the nodes. A clean stop needs the quorum, which the last of them would wait for in vain.
    pub async fn stop(&self) {
        for broker in &self.brokers {
            broker.kill().await;
        }
    }
}
