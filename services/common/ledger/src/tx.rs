//! A transaction with deadlines on both sides of the connection.
//!
//! The server's deadlines free the locks of a frozen client, and the client's free a caller whose
//! server has gone silent. Everything is `SET LOCAL`, so nothing depends on the session and a
//! pooler in transaction mode changes nothing.

use std::{
    sync::atomic::{AtomicBool, Ordering},
    time::Duration,
};

use deadpool_postgres::{Object, Pool};
use seckill_schema::{VERSION, queries::Query};
use tokio_postgres::{Row, types::ToSql};

use crate::{Error, Ledger};

pub(crate) type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

/// How long a kind of work may take, and how its statements are planned.
#[derive(Clone, Copy)]
pub(crate) struct TxSettings {
    statement_ms: u64,
    /// How long a frozen client keeps its locks.
    idle_ms: u64,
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

/// Longer than a frozen holder of a hot row lasts, so that its first waiters still succeed.
const LOCK_TIMEOUT_MS: u64 = 2_500;
const BEGIN_TIMEOUT: Duration = Duration::from_secs(3);

impl TxSettings {
    /// Anything that locks a hot row or that a buyer waits for.
    pub const QUICK: Self = Self {
        statement_ms: 3_000,
        idle_ms: 2_000,
        isolation: "READ COMMITTED",
        extra: by_index!(),
    };
    /// Pages and ranges, which may pass over many rows.
    pub const BROWSE: Self = Self { statement_ms: 20_000, ..Self::QUICK };
    /// Reads of a whole small table.
    pub const SURVEY: Self = Self { statement_ms: 5_000, extra: "", ..Self::QUICK };
    /// The relay idles while Kafka acknowledges, so this exceeds the delivery timeout. Losing its
    /// commit only repeats events, so it need not wait for the disk.
    pub const RELAY: Self = Self {
        statement_ms: 5_000,
        idle_ms: 7_000,
        extra: concat!(by_index!(), "; SET LOCAL synchronous_commit = off"),
        ..Self::QUICK
    };
    /// Everything, in one snapshot.
    pub const AUDIT: Self = Self {
        statement_ms: 1_800_000,
        idle_ms: 30_000,
        isolation: "REPEATABLE READ READ ONLY",
        extra: "SET LOCAL work_mem = '64MB'",
    };
}

/// An open transaction. Dropping it closes its connection, which rolls it back: a connection that
/// may still be running a statement must not return to the pool.
pub(crate) struct Tx {
    client: Option<Object>,
    pool: Pool,
    patience: Duration,
    /// Still set after a caller has given up on a statement.
    busy: AtomicBool,
}

impl Ledger {
    pub(crate) async fn connection(&self, patience: Duration) -> Result<Tx, Error> {
        let client = self.pool.get().await?;
        Ok(Tx { client: Some(client), pool: self.pool.clone(), patience, busy: false.into() })
    }

    pub(crate) async fn begin(&self, settings: TxSettings) -> Result<Tx, Error> {
        let TxSettings { statement_ms, idle_ms, isolation, extra } = settings;
        let mut tx = self.connection(BEGIN_TIMEOUT).await?;
        // No timeout of Postgres interrupts a write to a client that has stopped reading, except
        // for tcp_user_timeout. The namespace's alphabet makes it safe to splice in.
        let begin = format!(
            "BEGIN ISOLATION LEVEL {isolation}; SET LOCAL search_path = \"{}\"; SET LOCAL jit = off; \
             SET LOCAL lock_timeout = {LOCK_TIMEOUT_MS}; SET LOCAL statement_timeout = {statement_ms}; \
             SET LOCAL idle_in_transaction_session_timeout = {idle_ms}; \
             SET LOCAL tcp_user_timeout = {idle_ms}; SET LOCAL seckill.version = {VERSION}; {extra}",
            self.namespace
        );
        tx.run("BEGIN", &begin).await?;
        tx.patience = Duration::from_millis(statement_ms + 1_000);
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
        let client = self.client();
        self.in_time(query.name, async {
            client.query(&client.prepare_cached(query.sql).await?, params).await
        })
        .await
    }

    /// Returns how many rows the statement touched.
    pub(crate) async fn execute(&self, query: Query, params: Params<'_>) -> Result<u64, Error> {
        let client = self.client();
        self.in_time(query.name, async {
            client.execute(&client.prepare_cached(query.sql).await?, params).await
        })
        .await
    }

    pub(crate) async fn prepare(&self, query: Query) -> Result<(), Error> {
        self.in_time(query.name, self.client().prepare_cached(query.sql)).await.map(drop)
    }

    pub(crate) async fn run(&self, operation: &'static str, sql: &str) -> Result<(), Error> {
        self.in_time(operation, self.client().batch_execute(sql)).await
    }

    /// Callers pass every statement's error on, so a transaction that gets here has not failed and
    /// COMMIT cannot turn into a silent rollback.
    pub(crate) async fn commit(self) -> Result<(), Error> {
        self.end("COMMIT", "COMMIT").await.map_err(|error| Error::OutcomeUnknown(Box::new(error)))
    }

    pub(crate) async fn rollback(self) -> Result<(), Error> {
        self.end("ROLLBACK", "ROLLBACK").await
    }

    /// Runs a last statement, after which no transaction is open, and returns the connection.
    pub(crate) async fn end(mut self, operation: &'static str, sql: &str) -> Result<(), Error> {
        self.run(operation, sql).await?;
        drop(self.client.take());
        Ok(())
    }

    fn client(&self) -> &Object {
        self.client.as_ref().expect("the client is taken only when the transaction ends")
    }

    async fn in_time<T>(
        &self,
        operation: &'static str,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Error> {
        self.busy.store(true, Ordering::Relaxed);
        let result = tokio::time::timeout(self.patience, work).await;
        self.busy.store(false, Ordering::Relaxed);
        match result {
            Ok(result) => result.map_err(|source| Error::Statement { operation, source }),
            Err(_) => {
                // The idle connections lead the same way, and each would cost a caller this wait.
                self.pool.retain(|_, _| false);
                Err(Error::Silent { operation, after: self.patience })
            }
        }
    }
}

impl Drop for Tx {
    fn drop(&mut self) {
        let Some(client) = self.client.take() else { return };
        if !*self.busy.get_mut() {
            return drop(Object::take(client));
        }
        // Postgres goes on with an abandoned statement. Its place in the pool stays taken meanwhile, or
        // callers who hang up could open connections without limit.
        let patience = self.patience;
        tokio::spawn(async move {
            let _ = tokio::time::timeout(patience, client.batch_execute("ROLLBACK")).await;
            drop(Object::take(client));
        });
    }
}
