//! The only crate that knows Postgres, which decides who gets a unit.
//!
//! Every transaction has deadlines. Locks are taken in the order `voucher_stock`, `orders`,
//! `quota`, `entries`, and vouchers are locked in id order. With any other order, the consumer and
//! a cancel could deadlock. No order or event leaves this crate before it would survive a
//! fail-over: see `barrier`.

mod admit;
mod audit;
mod barrier;
mod blocks;
mod confirm;
mod connect;
mod conninfo;
mod erase;
mod error;
mod expire;
mod history;
mod life;
mod line;
mod locks;
mod migrate;
mod orders;
mod outbox;
mod pool;
mod reconcile;
mod redemption;
mod resend;
mod rows;
mod schema;
mod search;
mod server;
mod stale_copies;
mod stats;
mod tx;
mod vouchers;

use std::sync::{Arc, atomic::AtomicBool};

use seckill_domain::{Namespace, history::Actor};

pub use admit::Admission;
pub use audit::{AuditSnapshot, LineFault, OrderRef, Tally};
pub use blocks::Block;
pub use confirm::{Claim, Confirmation};
pub use connect::Settings;
pub use erase::Erased;
pub use error::{Error, InvalidSettings};
pub use expire::Expired;
pub use life::Changed;
pub use line::{Entrance, LineDelays, Serving};
pub use orders::OrderFilter;
pub use outbox::{Backlog, FloorMark, OutboxLock, OutboxRow, ParkedEvent, SHARDS};
pub use reconcile::{KnownBuyer, StockLevel};
pub use resend::{Overdue, Unsettled, UnsettledVoucher};
pub use schema::SchemaState;
pub use search::OrderSearch;
pub use stale_copies::StaleCopy;
pub use stats::{Count, Stats};
pub use vouchers::{Deleted, VoucherOrder, VoucherSearch};

use crate::{
    barrier::Barrier,
    connect::{Purpose, Target},
    pool::{Hosts, Pool},
};

/// A pool of connections to one namespace's tables. Clones share the pool.
#[derive(Clone)]
pub struct Ledger {
    pool: Pool,
    hosts: Arc<Hosts>,
    barrier: Arc<Barrier>,
    suspects: Arc<locks::Suspects>,
    purpose: Purpose,
    namespace: Namespace,
    /// Set once the upgrade was seen to be finished, which is never undone.
    upgraded: Arc<AtomicBool>,
    actor: Option<Actor>,
}

impl Ledger {
    /// Checks the settings. Connections are made when they are first needed.
    pub fn new(settings: &Settings, namespace: &Namespace) -> Result<Self, InvalidSettings> {
        Self::open(settings, namespace, Purpose::Writing)
    }

    /// The same for an operator's tool. It can be pointed at a standby, and its reads pass no barrier.
    pub fn for_reading(
        settings: &Settings,
        namespace: &Namespace,
    ) -> Result<Self, InvalidSettings> {
        Self::open(settings, namespace, Purpose::Reading)
    }

    fn open(
        settings: &Settings,
        namespace: &Namespace,
        purpose: Purpose,
    ) -> Result<Self, InvalidSettings> {
        let hosts = Hosts::new(Target::parse(settings, purpose)?);
        Ok(Self {
            pool: hosts.pool(settings.database_pool_size.into()),
            barrier: Barrier::new(hosts.pool(1)),
            suspects: Arc::default(),
            hosts,
            purpose,
            namespace: namespace.clone(),
            upgraded: Arc::default(),
            actor: None,
        })
    }

    /// The same ledger, whose changes name `actor` in their history and their events.
    pub fn acting_as(&self, actor: Actor) -> Self {
        Self { actor: Some(actor), ..self.clone() }
    }

    /// The same tables through a pool of its own, for work that must not queue behind other work.
    pub fn with_own_pool(&self, connections: usize) -> Self {
        Self { pool: self.hosts.pool(connections), ..self.clone() }
    }
}
