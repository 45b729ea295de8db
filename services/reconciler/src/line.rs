//! Makes the draws that are due, and gives free units to the entries that wait for them.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use seckill_domain::VoucherId;
use seckill_ledger::{Ledger, Serving};
use seckill_stock::{Stock, Update};
use seckill_telemetry::{Job, metrics};

use crate::Error;

const SERVING_PAUSE: Duration = Duration::from_millis(250);
const DRAWING_PAUSE: Duration = Duration::from_millis(500);
const VOUCHERS_PER_STEP: i64 = 200;
const LINES_AT_ONCE: usize = 3;

/// Takes one step on each line that is due, so that a long one holds up no other.
pub(crate) async fn serve(ledger: &Ledger, stock: &Stock) -> Result<Duration, Error> {
    let due = ledger.lines_due(VOUCHERS_PER_STEP).await?;
    let is_cut_short = due.len() as i64 == VOUCHERS_PER_STEP;
    let steps = stream::iter(due).map(|id| serve_one(ledger, stock, id));
    let results: Vec<_> = steps.buffer_unordered(LINES_AT_ONCE).collect().await;
    // A line that fails is reported once the others have nothing left to do.
    if results.iter().flatten().any(|has_more| *has_more || is_cut_short) {
        return Ok(Duration::ZERO);
    }
    results.into_iter().try_for_each(|result| result.map(drop)).map(|()| SERVING_PAUSE)
}

/// Returns whether the line has more work.
async fn serve_one(ledger: &Ledger, stock: &Stock, id: VoucherId) -> Result<bool, Error> {
    let job = Job::start("serve a line");
    let Some(Serving { winners, closed, voucher }) = ledger.serve_line(&id, &job.context()).await?
    else {
        return Ok(false);
    };
    let mut update = Update::default();
    for winner in &winners {
        metrics().entry(Some(&id), "served");
        update.settle(&winner.user, winner.quantity, Some(winner.attempt));
    }
    (0..closed).for_each(|_| metrics().entry(Some(&id), "closed"));
    // Best effort: the rebuilder sends the same, and reports a Redis that is down.
    let _ = stock.sync(&voucher, &update).await;
    Ok(voucher.can_serve_line())
}

/// Draws one voucher at a time, which bounds the memory that ranking takes.
pub(crate) async fn draw(ledger: &Ledger, stock: &Stock) -> Result<Duration, Error> {
    let mut result = Ok(DRAWING_PAUSE);
    for id in ledger.draws_due(VOUCHERS_PER_STEP).await? {
        let job = Job::start("make a draw");
        match ledger.draw(&id, None, &job.context()).await {
            Ok(Ok(voucher)) => drop(stock.sync(&voucher, &Update::default()).await),
            // The voucher was edited meanwhile, or its sale has ended without a seed.
            Ok(Err(_)) => {}
            Err(error) => result = Err(error.into()),
        }
    }
    result
}
