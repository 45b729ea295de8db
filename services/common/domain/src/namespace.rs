//! The name that keeps one installation apart from others on the same servers.

use crate::{InvalidId, id::checked_text};

checked_text!(
    /// The Postgres schema, Redis key prefix, topic prefix and consumer group, all in one word.
    Namespace,
    InvalidId::Namespace,
    |text: &str| text.len() <= 40
        && text.starts_with(|c: char| c.is_ascii_lowercase())
        && text.bytes().all(|b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'_')
);
