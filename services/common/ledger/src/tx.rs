//! A transaction with deadlines on both sides of the connection.
//!
//! The server's deadlines free the locks of a frozen client, and the client's free a caller whose
//! server has gone silent. Everything is `SET LOCAL`, so nothing depends on the session and a
//! pooler in transaction mode changes nothing.

use std::{
    sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    time::Duration,
};

use seckill_domain::{deadlines, history::Actor};
use seckill_schema::{VERSION, queries::Query};
use tokio_postgres::{Row, error::SqlState, types::ToSql};

use crate::{
    Error, Ledger,
    pool::{Connection, Pooled},
};

pub(crate) type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

/// How long a kind of work may take, and how its statements are planned.
#[derive(Clone, Copy)]
pub(crate) struct TxSettings {
    statement: Duration,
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
            "; SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL max_parallel_workers_per_gather = 0"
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
}

/// An open transaction. Dropping it closes its connection, which rolls it back: a connection that
/// may still be running a statement must not return to the pool.
pub(crate) struct Tx {
    /// Who its changes are made by.
    pub actor: Option<Actor>,
    connection: Option<Pooled>,
    patience: Duration,
    /// Statements that have no answer yet, also those that a caller has given up on.
    unanswered: AtomicUsize,
    is_silent: AtomicBool,
    keeps_connection: AtomicBool,
}

impl Ledger {
    pub(crate) async fn connection(&self, patience: Duration) -> Result<Tx, Error> {
        let connection = Some(self.pool.get().await?);
        Ok(Tx {
            actor: self.actor.clone(),
            connection,
            patience,
            unanswered: 0.into(),
            is_silent: false.into(),
            keeps_connection: false.into(),
        })
    }

    pub(crate) async fn begin(&self, settings: TxSettings) -> Result<Tx, Error> {
        let TxSettings { statement, lock, idle, isolation, extra } = settings;
        let [statement_ms, lock_ms, idle_ms] =
            [statement, lock, idle].map(|limit| limit.as_millis());
        let mut tx = self.connection(deadlines::STATEMENT).await?;
        // No timeout of Postgres interrupts a write to a client that has stopped reading, except
        // for tcp_user_timeout. The namespace's alphabet makes it safe to splice in.
        let begin = format!(
            "BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = \"{}\"; SET LOCAL jit = off; \
             SET LOCAL lock_timeout = {lock_ms}; SET LOCAL statement_timeout = {statement_ms}; \
             SET LOCAL idle_in_transaction_session_timeout = {idle_ms}; \
             SET LOCAL tcp_user_timeout = {idle_ms}; SET LOCAL seckill.version = {VERSION}; \
             SET LOCAL synchronous_commit = {}; SET LOCAL client_min_messages = warning; {extra}",
            self.namespace,
            tx.connection().durable_commit
        );
        tx.run("BEGIN", &begin).await?;
        tx.patience = statement + deadlines::SILENCE;
        Ok(tx)
    }

    /// Runs one statement that changes nothing.
    pub(crate) async fn read(
        &self,
        settings: TxSettings,
        query: Query,
        params: Params<'_>,
    ) -> Result<Vec<Row>, Error> {
        let tx = self.begin(settings).await?;
        let rows = tx.query(query, params).await?;
        tx.rollback().await?;
        Ok(rows)
    }

    /// Runs one statement and commits it.
    pub(crate) async fn write(&self, query: Query, params: Params<'_>) -> Result<Vec<Row>, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let rows = tx.query(query, params).await?;
        tx.commit().await?;
        Ok(rows)
    }
}

impl Tx {
    pub(crate) async fn query(&self, query: Query, params: Params<'_>) -> Result<Vec<Row>, Error> {
        let client = &self.connection().client;
        // Boxed, or every transaction's future would have room for each of its statements.
        self.in_time(
            query.name,
            Box::pin(async {
                client.query(&client.prepare_cached(query.sql).await?, params).await
            }),
        )
        .await
    }

    /// Returns how many rows the statement touched.
    pub(crate) async fn execute(&self, query: Query, params: Params<'_>) -> Result<u64, Error> {
        let client = &self.connection().client;
        self.in_time(
            query.name,
            Box::pin(async {
                client.execute(&client.prepare_cached(query.sql).await?, params).await
            }),
        )
        .await
    }

    pub(crate) async fn prepare(&self, query: Query) -> Result<(), Error> {
        self.in_time(query.name, self.connection().client.prepare_cached(query.sql)).await.map(drop)
    }

    pub(crate) async fn run(&self, operation: &'static str, sql: &str) -> Result<(), Error> {
        self.in_time(operation, self.connection().client.batch_execute(sql)).await
    }

    /// Callers pass every statement's error on, so a transaction that gets here has not failed and
    /// COMMIT cannot turn into a silent rollback. If its wait for the standby is cancelled, it still
    /// succeeds, and only a warning says so.
    pub(crate) async fn commit(self) -> Result<(), Error> {
        let warned = &self.connection().warned;
        warned.store(false, Relaxed);
        let cause = match self.run("COMMIT", "COMMIT").await {
            Ok(()) if !warned.load(Relaxed) => return self.release(),
            Ok(()) => Error::Unreplicated,
            Err(error) => error,
        };
        Err(Error::OutcomeUnknown(Box::new(cause)))
    }

    /// For a change whose loss does no harm, and that need not wait for the disk or the standby.
    pub(crate) async fn commit_lazily(self) -> Result<(), Error> {
        self.end("COMMIT", "SET LOCAL synchronous_commit = off; COMMIT").await
    }

    pub(crate) async fn rollback(self) -> Result<(), Error> {
        self.end("ROLLBACK", "ROLLBACK").await
    }

    /// Runs a last statement, after which no transaction is open, and returns the connection.
    pub(crate) async fn end(self, operation: &'static str, sql: &str) -> Result<(), Error> {
        self.run(operation, sql).await?;
        self.release()
    }

    /// Makes dropping this roll it back and return the connection, for a refusal that comes often.
    pub(crate) fn keep_connection(&self) {
        self.keeps_connection.store(true, Relaxed);
    }

    pub(crate) fn distrust_server(&self) {
        self.connection().distrust_server();
    }

    fn release(mut self) -> Result<(), Error> {
        drop(self.connection.take());
        Ok(())
    }

    fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("the connection is taken only when the transaction ends")
    }

    async fn in_time<T>(
        &self,
        operation: &'static str,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Error> {
        self.unanswered.fetch_add(1, Relaxed);
        let Ok(answer) = tokio::time::timeout(self.patience, work).await else {
            self.is_silent.store(true, Relaxed);
            self.distrust_server();
            return Err(Error::Silent { operation, after: self.patience });
        };
        self.unanswered.fetch_sub(1, Relaxed);
        answer.map_err(|source| {
            if source.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) {
                self.distrust_server();
            }
            Error::Statement { operation, source }
        })
    }
}

impl Drop for Tx {
    fn drop(&mut self) {
        let Some(connection) = self.connection.take() else { return };
        let keep = *self.keeps_connection.get_mut();
        if *self.unanswered.get_mut() == 0 && !keep {
            return drop(Pooled::take(connection));
        }
        // Postgres goes on with an abandoned statement. Its place in the pool stays taken meanwhile, or
        // callers who hang up could open connections without limit.
        let patience = if *self.is_silent.get_mut() { Duration::ZERO } else { self.patience };
        tokio::spawn(async move {
            let ended =
                tokio::time::timeout(patience, connection.client.batch_execute("ROLLBACK")).await;
            match ended {
                Ok(Ok(())) if keep => {}
                Ok(_) => drop(Pooled::take(connection)),
                Err(_) => Pooled::take(connection).cancel().await,
            }
        });
    }
}
