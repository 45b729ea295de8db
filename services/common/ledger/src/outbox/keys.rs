//! Finds the waiting events of some keys, so that an erasure can change them.
//!
//! The backlog is read once, before any voucher is locked. Under a lock, only the rows found then and those
//! that have come since are read.

use std::{ops::RangeInclusive, time::Duration};

use seckill_schema::queries;

use super::{bundle, floor};
use crate::{
    Error, Ledger,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx, TxSettings},
    },
};

const WRITERS_PAUSE: Duration = Duration::from_millis(20);
const WRITERS_LOOKS: usize = 100;

/// The ids of the rows that may have events of some keys.
pub(crate) struct Whereabouts(Vec<RangeInclusive<i64>>);

impl Ledger {
    /// Awaits `keys` once no older row can still commit. So a key that it does not know of has only
    /// newer events, which are searched later.
    pub(crate) async fn locate_events(
        &self,
        keys: impl Future<Output = Result<Vec<String>, Error>>,
    ) -> Result<Whereabouts, Error> {
        let settled = self.settled_outbox_id().await?;
        let (keys, mut ranges) = (keys.await?, Vec::new());
        if !keys.is_empty() {
            let tx = self.begin(TxSettings::BROWSE).await?;
            ranges = find(&tx, &keys, &[i64::MIN..=settled]).await?;
            tx.rollback().await?;
        }
        // A bundle that is unpacked meanwhile stays within its own range.
        ranges.push(settled + 1..=i64::MAX);
        Ok(Whereabouts(ranges))
    }

    /// An id up to which every row has committed or never will.
    async fn settled_outbox_id(&self) -> Result<i64, Error> {
        let tx = self.begin(TxSettings::QUICK).await?;
        let found = tx.query(queries::OUTBOX_FLOOR, &[]).await?;
        let (floor, drawn) = floor::floor_and_drawn(rows::only(&found)?)?;
        let mut writers = floor::writers(&tx).await?;
        for _ in 0..WRITERS_LOOKS {
            if writers.is_empty() {
                break;
            }
            tokio::time::sleep(WRITERS_PAUSE).await;
            let still = floor::writers(&tx).await?;
            writers.retain(|writer| still.contains(writer));
        }
        tx.rollback().await?;
        // The bundle with the last id may be unpacked into higher ones.
        Ok(if writers.is_empty() { drawn + bundle::MOST_EVENTS as i64 - 1 } else { floor })
    }
}

impl Whereabouts {
    /// Gives each waiting event of these keys a row of its own, and returns the ids of those rows.
    pub(crate) async fn unpack(&self, tx: &Tx, keys: &[String]) -> Result<Vec<i64>, Error> {
        let packed = find(tx, keys, &self.0).await?;
        bundle::unpack(tx, &column(&packed, |row| *row.start())).await?;
        Ok(column(&find(tx, keys, &packed).await?, |row| *row.start()))
    }
}

/// For each row that has one of the keys, the ids that its events have once it is unpacked.
async fn find(
    tx: &Tx,
    keys: &[String],
    among: &[RangeInclusive<i64>],
) -> Result<Vec<RangeInclusive<i64>>, Error> {
    let params: Params =
        &[&keys, &column(among, |ids| *ids.start()), &column(among, |ids| *ids.end())];
    rows::each(&tx.query(queries::OUTBOX_ROWS_OF_KEYS, params).await?, |row| {
        let (id, events): (i64, i32) = (rows::get(row, "id")?, rows::get(row, "events")?);
        Ok(id..=id + i64::from(events) - 1)
    })
}
