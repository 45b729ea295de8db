//! Takes the vouchers' row locks so that one which stays locked holds up no other.
//!
//! Waiting for a lock is the fastest way to share a busy row, so a transaction does wait, but only
//! briefly. If the wait times out, its vouchers are remembered as suspects. Later transactions try
//! a suspect's row without waiting. [`Error::Locked`] names the vouchers whose row is still held by
//! the same transaction. The caller puts their work aside and goes on with the other vouchers.

use std::{
    collections::{BTreeMap, HashMap, HashSet},
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use backon::{ConstantBuilder, Retryable};
use seckill_domain::{Voucher, VoucherId, deadlines};
use seckill_schema::queries::{self, Query};
use tokio_postgres::{Row, error::SqlState};

use crate::{
    Error, Ledger,
    postgres::{
        rows,
        tx::{Params, Tx, in_order},
    },
    sale,
};

const MOST_SUSPECTS: usize = 10_000;
const RETRIES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(25)).without_max_times();

/// The rows that are locked for a voucher, in the order in which they are taken.
#[derive(Clone, Copy)]
pub(crate) enum Lock {
    Stock,
    Quota,
    /// The row of its group.
    Group,
}

/// For each kind of lock, the suspect vouchers, with the holder of the row when it was last tried.
#[derive(Default)]
pub(crate) struct Suspects([Mutex<HashMap<String, Option<i64>>>; 3]);

impl Suspects {
    fn of(&self, lock: Lock) -> MutexGuard<'_, HashMap<String, Option<i64>>> {
        self.0[lock as usize].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Ledger {
    /// Locks in id order. The transaction must have `TxSettings::LOCKING`, and run under
    /// [`without_waiting`] or [`patiently`].
    pub(crate) async fn lock(&self, tx: &Tx, lock: Lock, ids: &[&str]) -> Result<Vec<Row>, Error> {
        Ok(self.lock_and_read(tx, lock, ids, async { Ok(()) }).await?.0)
    }

    /// The same, followed in one round trip by `reads`, which see all that the last holders committed.
    pub(crate) async fn lock_and_read<T>(
        &self,
        tx: &Tx,
        lock: Lock,
        ids: &[&str],
        reads: impl Future<Output = Result<T, Error>>,
    ) -> Result<(Vec<Row>, T), Error> {
        let (wait, try_once) = match lock {
            Lock::Stock => (queries::STOCK_LOCK, queries::STOCK_TRY_LOCK),
            Lock::Quota => (queries::QUOTA_LOCK, queries::QUOTA_TRY_LOCK),
            Lock::Group => (queries::LIMITS_LOCK_GROUPS, queries::LIMITS_TRY_LOCK_GROUPS),
        };
        self.try_suspects(tx, lock, try_once, ids).await?;
        in_order(tx.query(wait, &[&ids]), reads).await.inspect_err(|error| {
            if timed_out(error) {
                tx.keep_connection();
                let mut suspects = self.suspects.of(lock);
                if suspects.len() > MOST_SUSPECTS {
                    suspects.clear();
                }
                suspects.extend(ids.iter().map(|id| ((*id).to_owned(), None)));
            }
        })
    }

    /// Locks the quota of the vouchers, and then reads them and whatever else `reads` does. A voucher
    /// that appears in between is left out, since it is not locked.
    pub(crate) async fn lock_gates<T>(
        &self,
        tx: &Tx,
        ids: &[&str],
        reads: impl Future<Output = Result<T, Error>>,
    ) -> Result<(BTreeMap<VoucherId, Voucher>, T), Error> {
        let reads = in_order(sale::by_ids(tx, ids), reads);
        let (found, (mut vouchers, read)) = self.lock_and_read(tx, Lock::Quota, ids, reads).await?;
        let locked: HashSet<&str> =
            found.iter().map(|row| rows::get(row, "voucher_id")).collect::<Result<_, _>>()?;
        vouchers.retain(|id, _| locked.contains(id.as_str()));
        vouchers.values().try_for_each(|voucher| require_checked(tx, voucher))?;
        Ok((vouchers, read))
    }

    /// Locks a voucher's stock and quota, and reads it.
    pub(crate) async fn lock_voucher(
        &self,
        tx: &Tx,
        id: &VoucherId,
    ) -> Result<Option<Voucher>, Error> {
        if self.lock(tx, Lock::Stock, &[id.as_str()]).await?.is_empty() {
            return Ok(None);
        }
        self.lock_gate(tx, id).await
    }

    /// Locks a voucher's quota alone, and reads it.
    pub(crate) async fn lock_gate(
        &self,
        tx: &Tx,
        id: &VoucherId,
    ) -> Result<Option<Voucher>, Error> {
        Ok(self.lock_gates(tx, &[id.as_str()], async { Ok(()) }).await?.0.remove(id))
    }

    async fn try_suspects(
        &self,
        tx: &Tx,
        lock: Lock,
        try_once: Query,
        ids: &[&str],
    ) -> Result<(), Error> {
        let tried: HashMap<&str, Option<i64>> = {
            let suspects = self.suspects.of(lock);
            ids.iter().filter_map(|id| Some((*id, *suspects.get(*id)?))).collect()
        };
        if tried.is_empty() {
            return Ok(());
        }
        // The try must keep none of the locks that it gets. They are out of order, so waiting for the
        // other rows with them in hand could deadlock.
        let params: Params = &[&tried.keys().collect::<Vec<_>>()];
        let try_rows = in_order(tx.run("SAVEPOINT", "SAVEPOINT try"), tx.query(try_once, params));
        let undo = tx.run("ROLLBACK TO SAVEPOINT", "ROLLBACK TO try; RELEASE try");
        let (((), held), ()) = in_order(try_rows, undo).await?;
        let (mut suspects, mut stuck) = (self.suspects.of(lock), Vec::new());
        suspects.retain(|id, _| !tried.contains_key(id.as_str()));
        for row in &held {
            let (id, holder): (&str, i64) =
                (rows::get(row, "voucher_id")?, rows::get(row, "held_by")?);
            // If another transaction holds the row now, the row is only busy and not stuck. A busy
            // row may never be free at the moment of a try, so it is waited for as usual.
            if tried[id].is_none_or(|before| before == holder) {
                suspects.insert(id.to_owned(), Some(holder));
                stuck.push(rows::id(row, "voucher_id")?);
            }
        }
        if stuck.is_empty() {
            return Ok(());
        }
        tx.keep_connection();
        Err(Error::Locked(stuck))
    }
}

/// Nothing is decided from rows that may have gone back in time.
fn require_checked(tx: &Tx, voucher: &Voucher) -> Result<(), Error> {
    if voucher.shop.awaits_check {
        tx.keep_connection();
        return Err(Error::Unchecked);
    }
    Ok(())
}

/// Runs a transaction that serves many callers. It retries after a lock timeout, but returns
/// [`Error::Locked`] as soon as it knows which vouchers are stuck.
pub(crate) async fn without_waiting<T, F: Future<Output = Result<T, Error>>>(
    attempt: impl FnMut() -> F,
) -> Result<T, Error> {
    retry(attempt, timed_out).await
}

/// Runs a transaction for one caller, who waits for a locked voucher without holding a connection.
pub(crate) async fn patiently<T, F: Future<Output = Result<T, Error>>>(
    attempt: impl FnMut() -> F,
) -> Result<T, Error> {
    retry(attempt, |error| timed_out(error) || matches!(error, Error::Locked(_))).await
}

async fn retry<T, F: Future<Output = Result<T, Error>>>(
    attempt: impl FnMut() -> F,
    can_help: fn(&Error) -> bool,
) -> Result<T, Error> {
    let began = Instant::now();
    attempt
        .retry(RETRIES)
        .when(|error| {
            (can_help(error) || matches!(error, Error::Unchecked))
                && began.elapsed() < deadlines::LOCK_WAIT
        })
        .await
}

fn timed_out(error: &Error) -> bool {
    error.has_state(&SqlState::LOCK_NOT_AVAILABLE)
}
