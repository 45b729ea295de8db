//! The only crate that knows Postgres, which decides who gets a unit.
//!
//! Each public method is one transaction with deadlines. Locks are always taken in the order
//! `voucher_stock`, `orders`, `quota`, and vouchers in id order: any other sequence deadlocks
//! between the consumer and a cancel.

mod admit;
mod audit;
mod blocks;
mod confirm;
mod connect;
mod error;
mod life;
mod migrate;
mod orders;
mod outbox;
mod reconcile;
mod rows;
mod schema;
mod tx;
mod vouchers;

use std::sync::Arc;

use deadpool_postgres::Pool;
use seckill_domain::Namespace;

pub use admit::Admission;
pub use audit::{AuditSnapshot, OrderRef, Tally};
pub use blocks::Block;
pub use confirm::{Claim, Confirmation};
pub use connect::Settings;
pub use error::{Error, InvalidSettings};
pub use life::{Changed, Expired};
pub use orders::OrderFilter;
pub use outbox::{Backlog, OutboxLock, OutboxRow, ParkedEvent, SHARDS};
pub use reconcile::{StockLevel, Unsettled, UnsettledVoucher};
pub use schema::SchemaState;

/// A pool of connections to one namespace's tables. Clones share the pool.
#[derive(Clone)]
pub struct Ledger {
    pool: Pool,
    target: Arc<connect::Target>,
    namespace: Namespace,
}

impl Ledger {
    /// Checks the settings. Connections are made when they are first needed.
    pub fn new(settings: &Settings, namespace: &Namespace) -> Result<Self, InvalidSettings> {
        let target = Arc::new(connect::Target::parse(settings)?);
        let pool = target.pool(settings.database_pool_size.into());
        Ok(Self { pool, target, namespace: namespace.clone() })
    }

    /// The same tables through a pool of its own, for work that must not queue behind other work.
    pub fn with_own_pool(&self, connections: usize) -> Self {
        Self { pool: self.target.pool(connections), ..self.clone() }
    }
}
