//! What every subject stands on: connections, transactions, the barrier and migrations.

mod answering;
pub(crate) mod barrier;
pub(crate) mod connect;
mod conninfo;
mod error;
mod findings;
#[cfg(test)]
mod fuzz;
mod migrate;
pub(crate) mod pool;
pub(crate) mod rows;
mod server;
pub(crate) mod tx;
mod version;

use tokio::sync::Notify;

pub use self::{
    connect::Settings,
    error::{Error, InvalidSettings},
    findings::{Findings, UnfitServer},
    migrate::Progress,
    version::SchemaState,
};

/// What the roles of one process tell each other. Other processes are not told: `NOTIFY` would make
/// all commits queue for one lock, and `LISTEN` does not work through a pooler.
#[derive(Default)]
pub(crate) struct Signals {
    /// An event was committed.
    pub appended: Notify,
    /// A later release has taken the schema over.
    pub superseded: Notify,
}
