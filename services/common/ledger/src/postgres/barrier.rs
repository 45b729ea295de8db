//! Holds back what was read until it would survive a fail-over.
//!
//! Postgres commits locally first, and then waits for its synchronous standby. If that wait is
//! interrupted, the rows become visible although promoting the standby would lose them. A barrier
//! is a transaction that writes something and commits, after the read and on the same server. The
//! WAL is sequential, so once the standby has that commit, it has everything that was read. A
//! transaction that locks a row and commits is its own barrier, and does not need this module.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

use seckill_domain::{History, deadlines};
use seckill_schema::queries::{self, Query};
use seckill_telemetry::metrics;
use tokio_postgres::Row;

use crate::{
    Error, Ledger,
    postgres::{
        connect::Purpose,
        pool::Pool,
        rows,
        tx::{Params, Tx, TxSettings, in_order},
    },
};

/// Transaction ids wrap around, so an old barrier's cannot be compared with new ones.
const COVER_LASTS: Duration = Duration::from_secs(3_600);

/// Rows that may not have reached the standby, and so must not be passed on yet. Each has a column
/// `written_by`, the id of the transaction that last wrote it.
#[must_use]
pub(crate) struct Unproven {
    rows: Vec<Row>,
    server: Server,
}

/// The server that answered a read.
#[derive(Clone, Copy)]
pub(crate) struct Server {
    pub history: History,
    pub has_standby: bool,
    pub is_read_only: bool,
}

/// What the readers of one role share.
pub(crate) struct Barrier {
    pool: Pool,
    /// Held while a barrier is running. If the standby is dead, only one Postgres backend then
    /// hangs, and not one for each reader.
    turn: Arc<tokio::sync::Mutex<()>>,
    last: Mutex<Option<Passed>>,
}

#[derive(Clone, Copy)]
struct Passed {
    began: Instant,
    history: History,
    /// Every transaction with an older id had ended before this barrier committed.
    horizon: u32,
}

impl Server {
    pub(crate) async fn of(tx: &Tx) -> Result<Self, Error> {
        let found = tx.query(queries::SERVER_STATE, &[]).await?;
        let row = rows::only(&found)?;
        Ok(Self {
            history: rows::history(row)?,
            has_standby: rows::get(row, "has_standby")?,
            is_read_only: rows::get(row, "is_read_only")?,
        })
    }
}

impl Unproven {
    pub(crate) async fn read(tx: &Tx, query: Query, params: Params<'_>) -> Result<Self, Error> {
        let (rows, server) = in_order(tx.query(query, params), Server::of(tx)).await?;
        Ok(Self { rows, server })
    }

    /// The same as [`Unproven::prove`] for sums, which have no one writer.
    pub(crate) async fn prove_sums(self, ledger: &Ledger) -> Result<Vec<Row>, Error> {
        ledger.pass_barrier(self.server).await.map(|()| self.rows)
    }

    /// Returns the rows once a barrier has shown that the standby has them.
    pub(crate) async fn prove(self, ledger: &Ledger) -> Result<Vec<Row>, Error> {
        let Self { rows, server } = self;
        if !ledger.needs_barrier(server) {
            return Ok(rows);
        }
        let last = ledger.barrier.last().filter(|last| last.history == server.history);
        for row in &rows {
            let writer = rows::get::<i64>(row, "written_by")? as u32;
            if !last.is_some_and(|last| last.covers(writer)) {
                ledger.pass_barrier(server).await?;
                break;
            }
        }
        Ok(rows)
    }
}

impl Passed {
    fn covers(&self, writer: u32) -> bool {
        self.horizon.wrapping_sub(writer).cast_signed() > 0
    }
}

impl Barrier {
    pub(crate) fn new(pool: Pool) -> Arc<Self> {
        Arc::new(Self { pool, turn: Arc::default(), last: Mutex::default() })
    }

    fn last(&self) -> Option<Passed> {
        let last = *self.last.lock().unwrap_or_else(PoisonError::into_inner);
        last.filter(|last| last.began.elapsed() < COVER_LASTS)
    }
}

impl Ledger {
    /// Runs one statement that changes nothing, and returns its rows once they would survive a
    /// fail-over.
    pub(crate) async fn read_to_tell(
        &self,
        settings: TxSettings,
        query: Query,
        params: Params<'_>,
    ) -> Result<Vec<Row>, Error> {
        self.read_unproven(settings, query, params).await?.prove(self).await
    }

    pub(crate) async fn read_unproven(
        &self,
        settings: TxSettings,
        query: Query,
        params: Params<'_>,
    ) -> Result<Unproven, Error> {
        let tx = self.begin_with_reads(settings).await?;
        let found = tx.read_last(Unproven::read(&tx, query, params)).await?;
        tx.release().map(|()| found)
    }

    /// Makes sure that what was read before this call, from `history`, would survive a fail-over.
    pub async fn pass_barrier_for(&self, history: History) -> Result<(), Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let server = Server::of(&tx).await?;
        tx.rollback().await?;
        if server.history != history {
            return Err(Error::Unreplicated);
        }
        self.pass_barrier(server).await
    }

    /// The same ledger on the barrier's connection, for a short write by someone who holds another one.
    pub(crate) fn on_spare_connection(&self) -> Self {
        Self { pool: self.barrier.pool.clone(), ..self.clone() }
    }

    /// An operator's tool needs no barrier: it must show what is stored even while the standby is
    /// gone.
    fn needs_barrier(&self, server: Server) -> bool {
        server.has_standby && self.purpose == Purpose::Writing
    }

    /// Waits for a barrier that begins after this call, on that server.
    pub(crate) async fn pass_barrier(&self, server: Server) -> Result<(), Error> {
        if !self.needs_barrier(server) {
            return Ok(());
        }
        let asked = Instant::now();
        let pass = async {
            let turn = Arc::clone(&self.barrier.turn).lock_owned().await;
            if let Some(shared) = self.barrier.last().filter(|last| last.began > asked) {
                return Ok(shared);
            }
            // The commit runs in its own task and keeps the turn. So no second barrier starts if
            // this reader stops waiting.
            let ledger = self.on_spare_connection();
            let commit = tokio::spawn(async move {
                let _turn = turn;
                ledger.commit_barrier().await
            });
            commit.await.unwrap_or(Err(Error::Unreplicated))
        };
        let result = match tokio::time::timeout(deadlines::BARRIER_WAIT, pass).await {
            Ok(Ok(passed)) if passed.history == server.history => Ok(()),
            // The reader changed nothing, so no outcome of its own is unknown.
            Ok(Ok(_) | Err(Error::OutcomeUnknown(_))) | Err(_) => Err(Error::Unreplicated),
            Ok(Err(error)) => Err(error),
        };
        metrics().barrier(result.is_ok(), asked.elapsed());
        result
    }

    async fn commit_barrier(&self) -> Result<Passed, Error> {
        let began = Instant::now();
        let found = self.write(queries::SERVER_BARRIER, &[]).await?;
        let row = rows::only(&found)?;
        let horizon = rows::get::<i64>(row, "horizon")? as u32;
        let passed = Passed { began, history: rows::history(row)?, horizon };
        *self.barrier.last.lock().unwrap_or_else(PoisonError::into_inner) = Some(passed);
        Ok(passed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_barrier_covers_only_older_writers_also_when_ids_wrap_around() {
        let at = |horizon| Passed { began: Instant::now(), history: History(0), horizon };
        assert!(at(100).covers(99) && !at(100).covers(100) && !at(100).covers(101));
        assert!(at(5).covers(u32::MAX - 5) && !at(u32::MAX - 5).covers(5));
    }
}
