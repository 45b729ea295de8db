//! The only crate that knows Kafka, which carries events from the outbox to the consumer and to
//! other teams.

mod check;
mod client;
mod cloud_event;
mod dead_letter;
mod discard;
mod extents;
mod feed;
#[cfg(test)]
mod fuzz;
mod inspect;
mod leaders;
mod partitions;
mod produce;
mod properties;
mod read;
mod settings;
mod stall;
mod subscribe;
mod topics;
mod trouble;

use std::sync::Arc;

use rdkafka::error::KafkaError;
use seckill_domain::{Namespace, Topic};

pub use cloud_event::{Content, Fault, Reason};
pub use dead_letter::DeadLetter;
pub use feed::{Feed, News, Receipt};
pub use inspect::{Inspector, Progress};
pub use produce::{Delivery, Producer};
pub use read::Message;
pub use settings::{InvalidSettings, Settings};
pub use subscribe::{Batch, Subscription};

/// An operation that Kafka did not complete. It is always worth trying again, although some causes
/// last until an operator fixes them.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("Kafka failed to {operation}{}", hint.as_ref().map(|hint| format!(" ({hint})")).unwrap_or_default())]
    Failed {
        operation: &'static str,
        /// librdkafka's last error message. It can give the real cause, such as a refused login,
        /// when `source` only says "timed out".
        hint: Option<String>,
        source: KafkaError,
    },
    #[error("the topic {0} is missing; run `seckill migrate`")]
    MissingTopic(String),
    #[error("Kafka's access rules do not let this login describe the topic {0}")]
    ForbiddenTopic(String),
    /// Only this partition is affected, and the client can still be used.
    #[error("partition {partition} of {topic} has no leader")]
    Leaderless { topic: String, partition: i32 },
    #[error("partition {0} has messages, but Kafka's client has stopped delivering them")]
    Stalled(i32),
    #[error("Kafka refuses even the shortest form of a dead letter: {0}")]
    LetterRefused(String),
}

/// One namespace's topics and consumer group. It makes clients and holds no connection itself.
#[derive(Clone)]
pub struct Kafka {
    settings: Arc<Settings>,
    namespace: Namespace,
}

impl Kafka {
    /// Checks the settings, passed-through properties included.
    pub fn new(settings: &Settings, namespace: &Namespace) -> Result<Self, InvalidSettings> {
        settings.check()?;
        Ok(Self { settings: Arc::new(settings.clone()), namespace: namespace.clone() })
    }

    pub fn topic(&self, topic: Topic) -> String {
        let suffix = match topic {
            Topic::Orders => "orders.v1",
            Topic::Vouchers => "vouchers.v1",
            Topic::Entries => "entries.v1",
            Topic::DeadLetters => "orders.v1.dlq",
        };
        format!("{}.{suffix}", self.namespace)
    }

    pub fn group(&self) -> &str {
        self.namespace.as_str()
    }
}
