//! Kafka's settings, and the librdkafka properties that operators may pass through.

use rdkafka::{
    ClientConfig, config::FromClientConfigAndContext, consumer::BaseConsumer, error::KafkaError,
    producer::BaseProducer,
};
use secrecy::{ExposeSecret, SecretString};

use crate::{
    client::Context,
    properties::{self, Kind},
};

/// Properties that seckill's promises depend on, with their aliases. An operator may not change
/// them.
const FIXED: [&str; 14] = [
    "acks",
    "allow.auto.create.topics",
    "auto.offset.reset",
    "delivery.report.only.error",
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

/// Values of `FIXED` properties that are accepted, because seckill uses them anyway and the
/// examples of Kafka providers set them.
const AGREED: [(&str, &str); 8] = [
    ("acks", "all"),
    ("acks", "-1"),
    ("allow.auto.create.topics", "false"),
    ("auto.offset.reset", "earliest"),
    ("delivery.report.only.error", "false"),
    ("enable.idempotence", "true"),
    ("request.required.acks", "all"),
    ("request.required.acks", "-1"),
];

const MECHANISMS: [&str; 3] = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"];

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

    /// Replicas of each new topic [default: 3, or one on each broker if there are fewer]
    #[arg(long, env = "SECKILL_KAFKA_REPLICATION", value_name = "N",
          value_parser = clap::value_parser!(i32).range(1..))]
    pub kafka_replication: Option<i32>,

    /// min.insync.replicas of each new topic [default: half of its replicas, rounded up]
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
    #[error(
        "SECKILL_KAFKA_PROPERTIES must set sasl.mechanism to PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512; \
         Kerberos (GSSAPI), OAUTHBEARER and AWS_MSK_IAM are not supported"
    )]
    Mechanism,
    #[error("in SECKILL_KAFKA_PROPERTIES, heartbeat.interval.ms must be below session.timeout.ms")]
    SlowHeartbeat,
}

impl Settings {
    /// `None` stands for a line that is no property.
    fn properties(&self) -> impl Iterator<Item = Option<(&str, &str)>> {
        let lines = self.kafka_properties.iter().map(|line| line.expose_secret().trim());
        lines
            .filter(|line| !line.is_empty() && !line.starts_with('#'))
            .map(|line| line.split_once('=').map(|(key, value)| (key.trim(), value.trim())))
    }

    pub(crate) fn property(&self, name: &str) -> Option<&str> {
        self.properties().flatten().filter(|(key, _)| *key == name).last().map(|(_, value)| value)
    }

    /// `None` also for a value that is no number, which librdkafka then refuses.
    pub(crate) fn number(&self, name: &str) -> Option<u64> {
        self.property(name)?.parse().ok()
    }

    pub(crate) fn pass_through(&self, config: &mut ClientConfig) {
        for (key, value) in self.properties().flatten().filter(|given| !AGREED.contains(given)) {
            config.set(key, value);
        }
    }

    /// Refuses what cannot work in any client, without needing a broker.
    pub fn check(&self) -> Result<(), InvalidSettings> {
        if self
            .kafka_replication
            .is_some_and(|replicas| self.kafka_min_insync_replicas > Some(replicas))
        {
            return Err(InvalidSettings::TooFewReplicas);
        }
        for (index, property) in self.properties().enumerate() {
            let (key, value) = property.ok_or(InvalidSettings::Syntax(index + 1))?;
            if FIXED.contains(&key.trim_start_matches("topic.")) && !AGREED.contains(&(key, value))
            {
                return Err(InvalidSettings::Fixed(key.into()));
            }
        }
        self.check_login()?;
        self.try_client::<BaseConsumer<_>>(Kind::Inspector { group: "" })
    }

    /// [`Settings::check`], and also what cannot work for sending.
    pub fn check_for_producer(&self) -> Result<(), InvalidSettings> {
        self.check()?;
        self.try_client::<BaseProducer<_>>(Kind::Producer)
    }

    /// [`Settings::check`], and also what cannot work for a member of the group or its dead letters.
    pub fn check_for_consumer(&self) -> Result<(), InvalidSettings> {
        self.check_for_producer()?;
        let (heartbeat, session) =
            (self.number("heartbeat.interval.ms"), self.number("session.timeout.ms"));
        if session.is_some() && heartbeat >= session {
            return Err(InvalidSettings::SlowHeartbeat);
        }
        self.try_client::<BaseConsumer<_>>(Kind::Member { group: "" })
    }

    /// librdkafka accepts OAUTHBEARER, and then waits for ever for a token that nobody fetches.
    fn check_login(&self) -> Result<(), InvalidSettings> {
        let protocol = self.property("security.protocol").unwrap_or_default();
        let mechanism = self.property("sasl.mechanism").or(self.property("sasl.mechanisms"));
        let works = !protocol.to_ascii_lowercase().starts_with("sasl")
            || mechanism.is_some_and(|name| MECHANISMS.contains(&name))
            || self.property("enable.sasl.oauthbearer.unsecure.jwt") == Some("true");
        works.then_some(()).ok_or(InvalidSettings::Mechanism)
    }

    /// A client with no brokers connects to nothing, but checks the values and opens the files.
    fn try_client<T: FromClientConfigAndContext<Context>>(
        &self,
        kind: Kind,
    ) -> Result<(), InvalidSettings> {
        let mut config = properties::config(self, kind);
        config.remove("bootstrap.servers").remove("metadata.broker.list").remove("group.id");
        match config.create_with_context::<_, T>(Context::default()) {
            Ok(_) => Ok(()),
            Err(KafkaError::ClientConfig(_, description, key, _)) => {
                Err(InvalidSettings::Refused(format!("{key}: {description}")))
            }
            Err(other) => Err(InvalidSettings::Refused(other.to_string())),
        }
    }
}
