//! Raises the outbox's floor, below which readers do not look.
//!
//! Ids commit out of order, so an id that has been drawn may yet appear. But whoever has drawn one
//! holds a lock on the table until their rows are visible or gone. The floor therefore rises to the
//! last id drawn only once every transaction that held such a lock at that moment has ended. No
//! transaction id is stored, so a dump and restore cannot mislead it.

use seckill_domain::History;
use seckill_schema::queries;
use tokio_postgres::Row;

use crate::{
    Error, Ledger,
    postgres::{
        rows,
        tx::{Tx, TxSettings},
    },
};

/// Rows that stay, such as parked ones, are listed beside the floor. More than this hold it down.
const MOST_LEFTOVERS: i64 = 1_000;

/// An id that the floor can rise to, once `writers` have ended.
#[derive(Debug)]
pub struct FloorMark {
    id: i64,
    history: History,
    writers: Vec<String>,
}

impl Ledger {
    /// Raises the floor to the mark that the last call returned, if that is safe by now.
    pub async fn raise_outbox_floor(
        &self,
        mark: Option<FloorMark>,
    ) -> Result<Option<FloorMark>, Error> {
        let tx = self.begin_with_reads(TxSettings::RELAY).await?;
        let found = tx.query(queries::OUTBOX_FLOOR, &[]).await?;
        let row = rows::only(&found)?;
        let (floor, drawn) = floor_and_drawn(row)?;
        if drawn < floor {
            // Someone has restarted the sequence.
            tx.execute(queries::OUTBOX_DROP_FLOOR, &[]).await?;
            return tx.commit().await.map(|()| None);
        }
        if drawn == floor && !rows::get::<bool>(row, "has_leftovers")? {
            return tx.rollback().await.map(|()| None);
        }
        let writers = writers(&tx).await?;
        let next = FloorMark { id: drawn, history: rows::history(row)?, writers };
        match mark.filter(|mark| mark.history == next.history && mark.id <= drawn) {
            None => tx.rollback().await.map(|()| Some(next)),
            Some(mark) if mark.writers.iter().any(|writer| next.writers.contains(writer)) => {
                tx.rollback().await.map(|()| Some(mark))
            }
            Some(mark) => {
                tx.execute(queries::OUTBOX_RAISE_FLOOR, &[&mark.id, &MOST_LEFTOVERS]).await?;
                tx.commit().await.map(|()| Some(next))
            }
        }
    }
}

/// Reads the row of `outbox/floor`.
pub(super) fn floor_and_drawn(row: &Row) -> Result<(i64, i64), Error> {
    Ok((rows::get(row, "floor")?, rows::get(row, "drawn")?))
}

pub(super) async fn writers(tx: &Tx) -> Result<Vec<String>, Error> {
    let found = tx.query(queries::OUTBOX_WRITERS, &[]).await?;
    rows::each(&found, |row| rows::get(row, "virtualtransaction"))
}
