//! Whether a block has taken a caller's powers. Buyers are not checked here: the transaction that
//! admits them reads their blocks.

use std::time::{Duration, Instant};

use moka::sync::Cache;
use seckill_domain::UserId;
use seckill_ledger::Ledger;

use crate::{
    lookup::Lookup,
    problem::{Code, Problem},
    workers::Workers,
};

/// How long an api goes on believing that a caller has no block, or that a till is not revoked.
pub(super) const TRUST: Duration = Duration::from_secs(1);
/// A blocked till that keeps calling cannot make Postgres busy.
pub(super) const QUERY_GAP: Duration = Duration::from_millis(10);
pub(super) const MAX_CALLERS: u64 = 100_000;

pub(crate) struct Blocks {
    /// When each caller was last known to have no block.
    clear_at: Cache<UserId, Instant>,
    blocked: Lookup<UserId, ()>,
}

impl Blocks {
    pub(crate) fn start(ledger: Ledger, workers: &mut Workers) -> Self {
        let read = async |ledger: Ledger, users: Vec<UserId>| {
            let blocked = ledger.without_powers(&users).await?;
            Ok(blocked.into_iter().map(|user| (user, ())).collect())
        };
        Self {
            clear_at: Cache::builder().max_capacity(MAX_CALLERS).time_to_live(TRUST).build(),
            blocked: Lookup::start(workers, "read_blocks", ledger, QUERY_GAP, read),
        }
    }

    pub(super) async fn check(&self, user: &UserId) -> Result<(), Problem> {
        match self.clear_at.get(user) {
            Some(at) if at.elapsed() < TRUST => Ok(()),
            // Boxed, so that it does not enlarge every request's future.
            _ => Box::pin(self.check_afresh(user)).await,
        }
    }

    /// It fails if Postgres cannot be asked, so an outage gives no powers back.
    pub(crate) async fn check_afresh(&self, user: &UserId) -> Result<(), Problem> {
        let asked_at = Instant::now();
        if self.blocked.get(user.clone()).await?.is_some() {
            return Err(Code::UserBlocked.because("a block has taken this caller's powers"));
        }
        self.clear_at.insert(user.clone(), asked_at);
        Ok(())
    }

    /// Lets a block that this api has just stored take effect here at once.
    pub(crate) fn forget(&self, user: &UserId) {
        self.clear_at.invalidate(user);
    }
}
