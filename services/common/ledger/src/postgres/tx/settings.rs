//! The deadlines and the planner's settings of each kind of transaction.

use std::time::Duration;

use seckill_domain::{Namespace, deadlines};
use seckill_schema::VERSION;

use crate::postgres::answering::WHICH_SERVER;

/// How long a kind of work may take, and how its statements are planned.
#[derive(Clone, Copy)]
pub(crate) struct TxSettings {
    pub statement: Duration,
    lock: Duration,
    /// How long a frozen client keeps its locks.
    idle: Duration,
    isolation: &'static str,
    extra: &'static str,
}

/// Tables here swing from empty to millions of rows between two runs of ANALYZE. A plan that suited
/// the empty table would scan the full one for each batch, so only index lookups are left to choose.
macro_rules! by_index {
    () => {
        "SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; \
         SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; \
         SET LOCAL enable_material = off; SET LOCAL plan_cache_mode = force_generic_plan"
    };
}

impl TxSettings {
    /// Anything that a buyer waits for.
    pub const QUICK: Self = Self {
        statement: deadlines::STATEMENT,
        lock: deadlines::LOCK_WAIT,
        idle: deadlines::FROZEN_CLIENT,
        isolation: "READ COMMITTED",
        extra: by_index!(),
    };
    /// Anything that locks the rows of vouchers.
    pub const LOCKING: Self = Self { lock: deadlines::LOCK_TRY, ..Self::QUICK };
    /// Pages and ranges, which may pass over many rows.
    pub const BROWSE: Self = Self { statement: Duration::from_secs(20), ..Self::QUICK };
    /// The same for several statements that must see one state.
    pub const SNAPSHOT: Self = Self { isolation: "REPEATABLE READ READ ONLY", ..Self::BROWSE };
    /// A search whose best plan depends on its arguments.
    pub const SEARCH: Self = Self {
        isolation: "REPEATABLE READ READ ONLY",
        extra: concat!(
            by_index!(),
            "; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_sort = off; \
             SET LOCAL max_parallel_workers_per_gather = 0"
        ),
        ..Self::QUICK
    };
    /// Reads of the system catalogs.
    pub const SURVEY: Self = Self { statement: Duration::from_secs(5), extra: "", ..Self::QUICK };
    /// Losing a relay's commit only repeats events, so it need not wait for the disk.
    pub const RELAY: Self = Self {
        statement: Duration::from_secs(5),
        idle: deadlines::FROZEN_RELAY,
        extra: concat!(by_index!(), "; SET LOCAL synchronous_commit = off"),
        ..Self::QUICK
    };
    /// Everything, in one snapshot.
    pub const AUDIT: Self = Self {
        statement: Duration::from_secs(1_800),
        idle: Duration::from_secs(30),
        isolation: "REPEATABLE READ READ ONLY",
        extra: "SET LOCAL work_mem = '64MB'",
        ..Self::QUICK
    };

    /// The statements that open such a transaction.
    pub(super) fn begin(self, namespace: &Namespace, synchronous_commit: &str) -> String {
        let Self { statement, lock, idle, isolation, extra } = self;
        let [statement_ms, lock_ms, idle_ms] =
            [statement, lock, idle].map(|limit| limit.as_millis());
        // No timeout of Postgres interrupts a write to a client that has stopped reading, except
        // for tcp_user_timeout. The namespace's alphabet makes it safe to splice in.
        format!(
            "BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = \"{namespace}\"; SET LOCAL jit = off; \
             SET LOCAL lock_timeout = {lock_ms}; SET LOCAL statement_timeout = {statement_ms}; \
             SET LOCAL idle_in_transaction_session_timeout = {idle_ms}; \
             SET LOCAL tcp_user_timeout = {idle_ms}; SET LOCAL seckill.version = {VERSION}; \
             SET LOCAL synchronous_commit = {synchronous_commit}; \
             SET LOCAL client_min_messages = warning; {extra}; {WHICH_SERVER}"
        )
    }
}
