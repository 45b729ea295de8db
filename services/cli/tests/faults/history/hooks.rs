//! What the shop's webhook was sent.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use serde_json::Value;

/// One request to the webhook.
#[derive(Clone, Debug)]
pub struct HookCall {
    pub event_id: String,
    /// It only asks whether the endpoint is up.
    pub is_sample: bool,
    /// The [`fingerprint`] of its type and data.
    pub content: u64,
    /// When its change was made.
    pub time: Option<Timestamp>,
    pub is_signed: bool,
    pub is_accepted: bool,
}

/// Stands for an event's type and value, whatever the order of the value's fields.
pub fn fingerprint(kind: &str, value: &Value) -> u64 {
    let mut hasher = DefaultHasher::new();
    (kind, value).hash(&mut hasher);
    hasher.finish()
}
