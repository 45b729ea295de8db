//! Finds reserved orders by age. No index has them in that order, since every purchase would pay for it.
//!
//! One voucher's reservations are in that order by their seq. So each voucher is a sorted run, and the runs are
//! merged: a few rows are read from each, and then twice as many from those that can still reach the page.

use seckill_schema::queries;

use super::shortlist::{Place, Shortlist, place};
use crate::{
    Error,
    postgres::{
        rows::{self, column},
        tx::{Params, Tx},
    },
};

const MOST_ROWS_OF_A_RUN: usize = 4_096;

/// The reservations with `after < seq <= up_to`, which have yet to be read.
struct Run {
    voucher: String,
    settled: i64,
    after: i64,
    up_to: i64,
    /// Where the last round ended, if it found anything.
    reached: Option<Place>,
}

/// Puts the reserved orders on the page that belong there. `tx` must have one snapshot.
pub(super) async fn offer(
    tx: &Tx,
    voucher: Option<&str>,
    page: &mut Shortlist,
) -> Result<(), Error> {
    let params: Params = &[&page.low.0, &page.low.1, &page.high.0, &page.high.1, &voucher];
    let mut runs: Vec<Run> = rows::each(&tx.query(queries::RESERVED_RUNS, params).await?, |row| {
        Ok(Run {
            voucher: rows::get(row, "voucher_id")?,
            settled: rows::get(row, "settled")?,
            after: rows::get(row, "after")?,
            up_to: rows::get(row, "up_to")?,
            reached: None,
        })
    })?;
    runs.retain(|run| run.after < run.up_to);
    let mut step = page.limit / runs.len().max(1) + 1;
    while !runs.is_empty() {
        let reserved = read_on(tx, &mut runs, page.newest_first, step).await?;
        page.offer(reserved);
        runs.retain_mut(|run| {
            run.reached
                .take()
                .is_some_and(|place| run.after < run.up_to && page.has_room_after(place))
        });
        step = MOST_ROWS_OF_A_RUN.min(2 * step);
    }
    Ok(())
}

async fn read_on(
    tx: &Tx,
    runs: &mut [Run],
    newest_first: bool,
    step: usize,
) -> Result<Vec<Place>, Error> {
    let params: Params = &[
        &column(runs, |run| run.voucher.as_str()),
        &column(runs, |run| run.settled),
        &column(runs, |run| run.after),
        &column(runs, |run| run.up_to),
        &newest_first,
        &(step as i64),
    ];
    let (found, mut reserved) = (tx.query(queries::RESERVED_NEXT, params).await?, Vec::new());
    for row in &found {
        let run = &mut runs[rows::index(row)?];
        let (seq, place): (i64, _) = (rows::get(row, "seq")?, place(row)?);
        if newest_first && seq <= run.up_to {
            (run.up_to, run.reached) = (seq - 1, Some(place));
        } else if !newest_first && seq > run.after {
            (run.after, run.reached) = (seq, Some(place));
        }
        reserved.extend(rows::get::<bool>(row, "is_reserved")?.then_some(place));
    }
    Ok(reserved)
}
