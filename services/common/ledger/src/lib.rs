//! The only crate that knows Postgres, which decides who gets a unit.
//!
//! Every transaction has deadlines. Locks are taken in the order `voucher_stock`, `orders`,
//! `quota`, `groups`, `entries`, and vouchers are locked in id order. With any other order, the consumer and
//! a cancel could deadlock. No order or event leaves this crate before it would survive a
//! fail-over: see `postgres::barrier`.

mod batch;
mod limits;
mod line;
mod orders;
mod outbox;
mod postgres;
mod sale;
mod tills;
mod upkeep;
mod webhooks;

use std::sync::Arc;

use seckill_domain::{Namespace, history::Actor};

pub use batch::{Answer, Batch};
pub use line::{DueDraw, DueLine, Entrance, Leaver, LineDelays, Serving};
pub use orders::{
    CodeHolder, Confirmation, Erased, Expired, Grouping, JournalSearch, OrderSearch, Total,
    UserRecord,
};
pub use outbox::{Backlog, BacklogCount, FloorMark, OutboxLock, OutboxRow, ParkedEvent, SHARDS};
pub use postgres::{
    Error, Findings, InvalidSettings, Progress, SchemaState, Settings, UnfitServer,
};
pub use sale::{
    Admission, Block, Count, Deleted, Halt, Money, Stats, VoucherOrder, VoucherPage, VoucherSearch,
};
pub use upkeep::{
    AuditSnapshot, DrandDraw, KnownBuyer, LineFault, Loss, LossCheck, OrderRef, Overdue, StaleCopy,
    StalledSale, StockLevel, Tally, Unsettled, UnsettledVoucher,
};
pub use webhooks::{
    Assignment, Claimed, FailedTry, Lease, Settlement, StoredFailure, Unseen, WebhookEdit,
};

use crate::postgres::{
    Signals,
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
    suspects: Arc<sale::locks::Suspects>,
    purpose: Purpose,
    allows_unsafe: bool,
    namespace: Namespace,
    signals: Arc<Signals>,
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
            allows_unsafe: settings.allow_unsafe_postgres,
            namespace: namespace.clone(),
            signals: Arc::default(),
            actor: None,
        })
    }

    /// Joins this ledger to that of another role in the same process. They keep their own connections.
    pub fn beside(self, other: &Self) -> Self {
        Self { signals: Arc::clone(&other.signals), ..self }
    }

    /// The same ledger, whose changes name `actor` in their history and their events.
    pub fn acting_as(&self, actor: Actor) -> Self {
        Self { actor: Some(actor), ..self.clone() }
    }

    /// The most connections that its pool opens.
    pub fn pool_size(&self) -> usize {
        self.pool.status().max_size
    }

    /// The same tables through a pool of its own, for work that must not queue behind other work.
    pub fn with_own_pool(&self, connections: usize) -> Self {
        Self { pool: self.hosts.pool(connections), ..self.clone() }
    }
}
