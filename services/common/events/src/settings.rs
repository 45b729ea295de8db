//! Kafka's settings, and the librdkafka properties that operators may pass through.

use rdkafka::{ClientConfig, error::KafkaError, producer::BaseProducer};
use secrecy::{ExposeSecret, SecretString};

/// Properties that a promise rests on, with their aliases.
const FIXED: [&str; 13] = [
    "acks",
    "allow.auto.create.topics",
    "auto.offset.reset",
    "delivery.timeout.ms",
    "enable.auto.commit",
    "enable.auto.offset.store",
    "enable.idempotence",
    "enable.partition.eof",
    "group.id",
    "message.timeout.ms",
    "partitioner",
    "request.required.acks",
    "transactional.id",
];

#[derive(Debug, Clone, clap::Args)]
#[group(id = "kafka")]
#[command(next_help_heading = "Kafka")]
pub struct Settings {
    /// Brokers to start from, as HOST:PORT,HOST:PORT
    #[arg(long, env = "SECKILL_KAFKA_BROKERS", value_name = "BROKERS")]
    pub kafka_brokers: String,

    /// A librdkafka property, such as security.protocol=sasl_ssl. Repeat the flag, or put one on each
    /// line of the variable
    #[arg(
        long = "kafka-property",
        env = "SECKILL_KAFKA_PROPERTIES",
        hide_env_values = true,
        value_delimiter = '\n',
        value_name = "KEY=VALUE"
    )]
    pub kafka_properties: Vec<SecretString>,

    /// Partitions of each new topic
    #[arg(long, env = "SECKILL_KAFKA_PARTITIONS", default_value_t = 6, value_name = "N",
          value_parser = clap::value_parser!(i32).range(1..))]
    pub kafka_partitions: i32,

    /// Replicas of each new topic [default: the broker's]
    #[arg(long, env = "SECKILL_KAFKA_REPLICATION", value_name = "N",
          value_parser = clap::value_parser!(i32).range(1..))]
    pub kafka_replication: Option<i32>,

    /// min.insync.replicas of each new topic [default: the broker's]
    #[arg(long, env = "SECKILL_KAFKA_MIN_INSYNC_REPLICAS", value_name = "N",
          value_parser = clap::value_parser!(i32).range(1..))]
    pub kafka_min_insync_replicas: Option<i32>,

    /// How long each new topic keeps a message
    #[arg(long, env = "SECKILL_KAFKA_RETENTION_HOURS", default_value_t = 168, value_name = "HOURS",
          value_parser = clap::value_parser!(u32).range(1..))]
    pub kafka_retention_hours: u32,
}

/// A setting that cannot work. It never quotes a property's value, which may be a password.
#[derive(Debug, thiserror::Error)]
pub enum InvalidSettings {
    #[error("property {0} of SECKILL_KAFKA_PROPERTIES is not like KEY=VALUE")]
    Syntax(usize),
    #[error("SECKILL_KAFKA_PROPERTIES sets {0}, which seckill's promises rest on; remove it")]
    Fixed(String),
    #[error("librdkafka refuses SECKILL_KAFKA_PROPERTIES: {0}")]
    Refused(String),
    #[error(
        "SECKILL_KAFKA_MIN_INSYNC_REPLICAS exceeds SECKILL_KAFKA_REPLICATION, so no write could succeed"
    )]
    TooFewReplicas,
}

impl Settings {
    /// `None` stands for a line that is no property.
    fn properties(&self) -> impl Iterator<Item = Option<(&str, &str)>> {
        let lines = self.kafka_properties.iter().map(|line| line.expose_secret().trim());
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| line.split_once('=').map(|(key, value)| (key.trim(), value.trim())))
    }

    pub(crate) fn pass_through(&self, config: &mut ClientConfig) {
        for (key, value) in self.properties().flatten() {
            config.set(key, value);
        }
    }

    /// Refuses what cannot work, without needing any broker.
    pub fn check(&self) -> Result<(), InvalidSettings> {
        if self
            .kafka_replication
            .is_some_and(|replicas| self.kafka_min_insync_replicas > Some(replicas))
        {
            return Err(InvalidSettings::TooFewReplicas);
        }
        for (index, property) in self.properties().enumerate() {
            let (key, _) = property.ok_or(InvalidSettings::Syntax(index + 1))?;
            if FIXED.contains(&key.trim_start_matches("topic.")) {
                return Err(InvalidSettings::Fixed(key.into()));
            }
        }
        // A client with no brokers connects to nothing, but checks the values and opens the files.
        let mut config = ClientConfig::new();
        self.pass_through(&mut config);
        match config.create_with_context::<_, BaseProducer<_>>(crate::client::Context::default()) {
            Ok(_) => Ok(()),
            Err(KafkaError::ClientConfig(_, description, ..)) => {
                Err(InvalidSettings::Refused(description))
            }
            Err(other) => Err(InvalidSettings::Refused(other.to_string())),
        }
    }
}
