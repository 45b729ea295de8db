//! The only crate that knows Redis, which filters buyers so that few of the losers reach Postgres.
//!
//! Redis holds snapshots and committed order ids, never a counter. It may be wrong, empty or down
//! without breaking a promise: every error here means "ask Postgres".

mod breaker;
mod check;
mod connect;
mod inspect;
mod reserve;
mod sync;

use std::sync::Arc;

use seckill_domain::{Namespace, UserId, VoucherId};

pub use connect::{InvalidSettings, Settings};
pub use inspect::SaleCopy;
pub use reserve::{MAX_BUYERS, Verdict};
pub use sync::{MAX_SYNCED_BUYERS, Outcome, Synced, Update};

/// Buyers and the snapshot's fields share one hash. This prefix keeps any user id from clashing
/// with a field's name.
const BUYER_PREFIX: &str = "u:";

/// An operation that Redis did not complete.
#[derive(Debug, Clone, thiserror::Error)]
pub enum Error {
    #[error("Redis failed to {operation}")]
    Failed { operation: &'static str, source: redis::RedisError },
    #[error("Redis did not {operation} in time")]
    Silent { operation: &'static str },
    #[error("Redis gave a reply to {operation} that seckill did not write")]
    Garbled { operation: &'static str },
    #[error("Redis is bypassed until it answers again")]
    Bypassed(#[source] Arc<Error>),
}

/// One namespace's keys. Clones share a connection.
#[derive(Clone)]
pub struct Stock {
    breaker: Arc<breaker::Breaker>,
    namespace: Namespace,
}

impl Stock {
    /// Waits a few seconds at most. A Redis that is down is no error: it is bypassed until it is back.
    pub async fn connect(
        settings: &Settings,
        namespace: &Namespace,
    ) -> Result<Self, InvalidSettings> {
        let breaker = breaker::Breaker::start(connect::Target::parse(settings)?).await;
        Ok(Self { breaker, namespace: namespace.clone() })
    }

    /// Fails unless Redis answers.
    pub async fn probe(&self) -> Result<(), Error> {
        let ping = async |mut redis| redis::cmd("PING").exec_async(&mut redis).await;
        self.breaker.call("answer a ping", ping).await
    }

    /// The sale's hash and its holds. One hash tag puts both on one node of a cluster.
    pub fn keys(&self, voucher: &VoucherId) -> [String; 2] {
        ["sale", "holds"].map(|name| format!("{}:{{{voucher}}}:v2:{name}", self.namespace))
    }
}

fn buyer_field(user: &UserId) -> String {
    [BUYER_PREFIX, user.as_str()].concat()
}
