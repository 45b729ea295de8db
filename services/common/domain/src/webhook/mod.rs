//! Webhooks: the shop's endpoints, what they are sent, and how fast.

mod notice;
mod pace;
mod secret;

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;
use uuid::Uuid;

pub use self::{
    notice::{Notice, Subject},
    pace::{Pace, retry_pause, time_between},
    secret::Secret,
};

/// Each has a Kafka client and connections of its own.
pub const MOST_ENDPOINTS: i64 = 20;
/// An endpoint that has this many failures stored gets no further events, which wait in Kafka.
pub const MOST_FAILURES: i64 = 10_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(transparent)]
pub struct WebhookId(pub Uuid);

impl FromStr for WebhookId {
    type Err = uuid::Error;

    fn from_str(text: &str) -> Result<Self, uuid::Error> {
        text.parse().map(Self)
    }
}

impl fmt::Display for WebhookId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// `failing`: the last new event failed, and nothing has succeeded since. `paused`: by an admin. `gone`: it
/// answered 410. `full`: it has too many stored failures. `unattended`: no notifier serves it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, ToSchema, EnumString, IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum WebhookState {
    Active,
    Failing,
    Paused,
    Gone,
    Full,
    Unattended,
}

/// An endpoint of the shop, and how its deliveries are going.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct Webhook {
    #[schema(value_type = String, format = "uuid")]
    pub id: WebhookId,
    /// A password in it is shown as `***`.
    pub url: String,
    /// The types of events that it gets. Null means all, also those that a later release adds.
    #[schema(required)]
    pub types: Option<Vec<String>>,
    pub state: WebhookState,
    /// For how long the oldest event has waited for its first try.
    pub lag_seconds: i64,
    /// The messages that wait in Kafka, of any type.
    pub backlog: i64,
    /// Failed deliveries that will be tried again.
    pub retrying: i64,
    /// Failed deliveries that wait for an admin.
    pub given_up: i64,
    /// Messages of any type that Kafka dropped before they were read for this endpoint.
    pub missed: i64,
    #[schema(value_type = Option<String>, format = DateTime, required)]
    pub last_success_at: Option<Timestamp>,
    #[schema(required)]
    pub last_error: Option<String>,
    #[schema(value_type = Option<String>, format = DateTime, required)]
    pub last_error_at: Option<Timestamp>,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
}

impl Webhook {
    /// Whether half of the time for which Kafka keeps its oldest waiting event has passed.
    pub fn nears_retention(&self, retention_seconds: i64) -> bool {
        self.lag_seconds > retention_seconds / 2
    }
}

/// How far an endpoint has got in one partition.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    pub topic: String,
    pub partition: i32,
    /// Every message before this offset is delivered, stored as a failure, or not wanted.
    pub next: i64,
    /// The partition's end, when it was last seen.
    pub end: i64,
    /// No message before `next` has a later timestamp in Kafka, unless the topic has been replaced.
    pub newest_ms: i64,
}

/// How far an endpoint has got in the topics.
#[derive(Debug, Clone)]
pub struct Bookmark {
    pub positions: Vec<Position>,
    /// The time of the oldest event that may be waiting. `None` if none is.
    pub behind_since: Option<Timestamp>,
}
