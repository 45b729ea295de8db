//! A transaction with deadlines on both sides of the connection.
//!
//! The server's deadlines free the locks of a frozen client, and the client's free a caller whose
//! server has gone silent. Everything is `SET LOCAL`, so nothing depends on the session and a
//! pooler in transaction mode changes nothing.
//!
//! Statements that are awaited together share a round trip. Where their order matters, use
//! [`in_order`].

mod settings;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use futures_util::{FutureExt, future::try_join};
use seckill_domain::{Author, TraceContext, deadlines, history::Actor};
use seckill_schema::queries::Query;
use tokio::{sync::Mutex, task::unconstrained};
use tokio_postgres::{Row, SimpleQueryMessage, error::SqlState, types::ToSql};

pub(crate) use self::settings::TxSettings;
use crate::{
    Error, Ledger,
    postgres::{
        Signals,
        pool::{Connection, Pooled},
    },
};

pub(crate) type Params<'a> = &'a [&'a (dyn ToSql + Sync)];

/// An open transaction. Dropping it closes its connection, which rolls it back: a connection that
/// may still be running a statement must not return to the pool.
pub(crate) struct Tx {
    /// Who its changes are made by.
    pub actor: Option<Actor>,
    signals: Arc<Signals>,
    connection: Option<Pooled>,
    patience: Duration,
    /// Held by the statement whose turn it is to be sent. It has the `BEGIN` until that is sent.
    turn: Mutex<Option<String>>,
    /// Statements that have no answer yet, also those that a caller has given up on.
    unanswered: AtomicUsize,
    is_silent: AtomicBool,
    keeps_connection: AtomicBool,
    has_events: AtomicBool,
    /// Its `COMMIT` or `ROLLBACK` has a place in the queue, so a further statement would run outside it.
    has_ended: AtomicBool,
}

impl Ledger {
    pub(crate) async fn connection(&self, patience: Duration) -> Result<Tx, Error> {
        let connection = Some(self.pool.get().await?);
        Ok(Tx {
            actor: self.actor.clone(),
            signals: Arc::clone(&self.signals),
            connection,
            patience,
            turn: Mutex::default(),
            unanswered: 0.into(),
            is_silent: false.into(),
            keeps_connection: false.into(),
            has_events: false.into(),
            has_ended: false.into(),
        })
    }

    pub(crate) async fn begin(&self, settings: TxSettings) -> Result<Tx, Error> {
        let mut tx = self.begin_with_reads(settings).await?;
        let begin = tx.turn.get_mut().take();
        tx.send_begin(begin).await?;
        Ok(tx)
    }

    /// Saves a round trip by sending `BEGIN` with the first statements. Those may only read and lock,
    /// because they run even if `BEGIN` fails.
    pub(crate) async fn begin_with_reads(&self, settings: TxSettings) -> Result<Tx, Error> {
        let mut tx = self.connection(settings.statement + deadlines::SILENCE).await?;
        let begin = settings.begin(&self.namespace, tx.connection().durable_commit);
        *tx.turn.get_mut() = Some(begin);
        Ok(tx)
    }

    /// Runs one statement that changes nothing.
    pub(crate) async fn read(
        &self,
        settings: TxSettings,
        query: Query,
        params: Params<'_>,
    ) -> Result<Vec<Row>, Error> {
        let tx = self.begin_with_reads(settings).await?;
        let rows = tx.read_last(tx.query(query, params)).await?;
        tx.release().map(|()| rows)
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
        let prepare = || client.prepare_cached(query.sql);
        let send = |statement| async move { client.query(&statement, params).await };
        // Boxed, or every transaction's future would have room for each of its statements.
        Box::pin(self.in_turn(query.name, prepare, send)).await
    }

    /// Returns how many rows the statement touched.
    pub(crate) async fn execute(&self, query: Query, params: Params<'_>) -> Result<u64, Error> {
        let client = &self.connection().client;
        let prepare = || client.prepare_cached(query.sql);
        let send = |statement| async move { client.execute(&statement, params).await };
        Box::pin(self.in_turn(query.name, prepare, send)).await
    }

    pub(crate) async fn prepare(&self, query: Query) -> Result<(), Error> {
        let prepare = || self.connection().client.prepare_cached(query.sql);
        Box::pin(self.in_turn(query.name, prepare, |_| async { Ok(()) })).await
    }

    pub(crate) async fn run(&self, operation: &'static str, sql: &str) -> Result<(), Error> {
        let send = |()| self.connection().client.batch_execute(sql);
        Box::pin(self.in_turn(operation, || async { Ok(()) }, send)).await
    }

    /// Rolls back in the same round trip as `reads`, which must start all their statements at once.
    /// Call [`Tx::release`] afterwards.
    pub(crate) async fn read_last<T>(
        &self,
        reads: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        in_order(reads, self.run("ROLLBACK", "ROLLBACK")).await.map(|(read, ())| read)
    }

    /// Callers pass every statement's error on, so a transaction that gets here has not failed and
    /// COMMIT cannot turn into a silent rollback. If its wait for the standby is cancelled, it still
    /// succeeds, and only a warning says so.
    pub(crate) async fn commit(self) -> Result<(), Error> {
        let warned = &self.connection().warned;
        warned.store(false, Relaxed);
        let cause = match self.run("COMMIT", "COMMIT").await {
            Ok(()) if !warned.load(Relaxed) => {
                if self.has_events.load(Relaxed) {
                    self.signals.appended.notify_one();
                }
                return self.release();
            }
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

    /// The author of changes that this transaction makes for its one caller.
    pub(crate) fn author(&self, trace: &TraceContext) -> Author {
        Author { actor: self.actor.clone(), store: None, trace: trace.clone() }
    }

    /// Makes the commit wake the relay.
    pub(crate) fn note_events(&self) {
        self.has_events.store(true, Relaxed);
    }

    pub(crate) fn distrust_server(&self) {
        self.connection().distrust_server();
    }

    /// Returns the connection to the pool. No transaction may be open on it.
    pub(crate) fn release(mut self) -> Result<(), Error> {
        drop(self.connection.take());
        Ok(())
    }

    fn connection(&self) -> &Connection {
        self.connection.as_ref().expect("the connection is taken only when the transaction ends")
    }

    /// A statement that has yet to be prepared keeps its turn meanwhile, so that none overtakes it.
    async fn in_turn<S, T, Prepared, Answer>(
        &self,
        operation: &'static str,
        prepare: impl FnOnce() -> Prepared,
        send: impl FnOnce(S) -> Answer,
    ) -> Result<T, Error>
    where
        Prepared: Future<Output = Result<S, tokio_postgres::Error>>,
        Answer: Future<Output = Result<T, tokio_postgres::Error>>,
    {
        if self.has_ended.fetch_or(matches!(operation, "COMMIT" | "ROLLBACK"), Relaxed) {
            return Err(Error::Inconsistent("a statement came after the end of its transaction"));
        }
        // Tokio's budget must not keep a statement from taking its place in the queue.
        let mut turn = unconstrained(self.turn.lock()).await;
        let begin = self.send_begin(turn.take());
        let statement = self.in_time(operation, self.patience, async {
            let prepared = prepare().await?;
            drop(turn);
            send(prepared).await
        });
        in_order(begin, statement).await.map(|((), answer)| answer)
    }

    async fn send_begin(&self, begin: Option<String>) -> Result<(), Error> {
        let Some(begin) = begin else { return Ok(()) };
        let Connection { client, hosts, .. } = self.connection();
        for message in
            self.in_time("BEGIN", deadlines::STATEMENT, client.simple_query(&begin)).await?
        {
            if let SimpleQueryMessage::Row(row) = message {
                hosts.answering.note(row.get(0).unwrap_or_default());
            }
        }
        Ok(())
    }

    async fn in_time<T>(
        &self,
        operation: &'static str,
        patience: Duration,
        work: impl Future<Output = Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Error> {
        self.unanswered.fetch_add(1, Relaxed);
        let Ok(answer) = tokio::time::timeout(patience, work).await else {
            self.is_silent.store(true, Relaxed);
            self.distrust_server();
            return Err(Error::Silent { operation, after: patience });
        };
        self.unanswered.fetch_sub(1, Relaxed);
        let state = answer.as_ref().err().and_then(tokio_postgres::Error::code);
        if state == Some(&SqlState::IN_FAILED_SQL_TRANSACTION) {
            // An earlier statement of this round trip has the cause. Its error must be the one that is returned.
            tokio::task::yield_now().await;
        }
        answer.map_err(|source| {
            if source.code() == Some(&SqlState::READ_ONLY_SQL_TRANSACTION) {
                self.distrust_server();
            }
            Error::Statement { operation, source }
        })
    }
}

/// Sends the statements of `first` and then those of `second`, without waiting in between. `first` must
/// start all of its own at once. Its error is the one returned, since it makes the later ones fail too.
pub(crate) async fn in_order<A, B>(
    first: impl Future<Output = Result<A, Error>>,
    second: impl Future<Output = Result<B, Error>>,
) -> Result<(A, B), Error> {
    let (first, second) = try_join(first, second.map(Ok)).await?;
    Ok((first, second?))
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
