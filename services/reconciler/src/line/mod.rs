//! Makes the draws that are due, and gives free units to the entries that wait for them.

mod batches;

use std::time::Duration;

use futures_util::{FutureExt, StreamExt, future::join_all, stream};
use seckill_domain::{Voucher, line::draw::Seed};
use seckill_ledger::{DueDraw, DueLine, Ledger, Serving};
use seckill_stock::{Stock, Update};
use seckill_telemetry::{Job, metrics};

use self::batches::Task;
use crate::{Error, drand::Rounds};

const SERVING_PAUSE: Duration = Duration::from_millis(250);
const DRAWING_PAUSE: Duration = Duration::from_millis(500);
const VOUCHERS_PER_STEP: i64 = 300;
const BATCHES_AT_ONCE: usize = 3;
/// Of the lines, and of the draws, that share a transaction.
const MOST_ENTRIES: i64 = 1_000;
const MOST_TICKETS: i64 = 50_000;

/// Takes one step on each line that is due, so that a long one holds up no other.
pub(crate) async fn serve(ledger: &Ledger, stock: &Stock) -> Result<Duration, Error> {
    let due = ledger.lines_due(VOUCHERS_PER_STEP).await?;
    let is_cut_short = due.len() as i64 == VOUCHERS_PER_STEP;
    let task = |DueLine { voucher, entries }| Task { voucher, size: entries, input: () };
    let batches = batches::pack(due.into_iter().map(task).collect(), MOST_ENTRIES);
    let steps = stream::iter(batches)
        .map(|batch| batches::run(batch, |batch| serve_batch(ledger, stock, batch).boxed()));
    let results: Vec<_> = steps.buffer_unordered(BATCHES_AT_ONCE).collect().await;
    // In a group, another draw may have waited for this one.
    let has_more = |it: &Voucher| is_cut_short || it.can_serve_line() || it.terms.group.is_some();
    // A line that fails is reported once the others have nothing left to do.
    if results.iter().flat_map(|(served, _)| served).any(has_more) {
        return Ok(Duration::ZERO);
    }
    let failure = results.into_iter().find_map(|(_, failure)| failure);
    failure.map_or(Ok(SERVING_PAUSE), |error| Err(error.into()))
}

async fn serve_batch(
    ledger: &Ledger,
    stock: &Stock,
    batch: Vec<Task<()>>,
) -> Result<Vec<Voucher>, seckill_ledger::Error> {
    let job = Job::start("serve a line");
    let ids: Vec<_> = batch.iter().map(|task| &task.voucher).collect();
    let servings = ledger.serve_lines(&ids, &job.context()).await?;
    Ok(join_all(servings.into_iter().map(|serving| report(stock, serving))).await)
}

async fn report(stock: &Stock, Serving { winners, closed, voucher }: Serving) -> Voucher {
    let mut update = Update::default();
    for winner in &winners {
        metrics().entry(Some(&voucher.id), "served");
        update.settle(&winner.user, winner.quantity, Some(winner.attempt));
    }
    (0..closed).for_each(|_| metrics().entry(Some(&voucher.id), "closed"));
    // Best effort: the rebuilder sends the same, and reports a Redis that is down.
    let _ = stock.sync(&voucher, &update).await;
    voucher
}

/// Draws one batch at a time, which bounds the memory that ranking takes.
pub(crate) async fn draw(
    ledger: &Ledger,
    stock: &Stock,
    rounds: &Rounds,
) -> Result<Duration, Error> {
    let seeds = rounds.seeds();
    let sources: Vec<String> = seeds.keys().cloned().collect();
    let due = ledger.draws_due(VOUCHERS_PER_STEP, &sources).await?;
    let is_cut_short = due.len() as i64 == VOUCHERS_PER_STEP;
    let task = |DueDraw { voucher, seed_source, tickets }| {
        let input = seed_source.and_then(|source| seeds.get(&source).cloned());
        Task { voucher, size: tickets, input }
    };
    let (mut has_drawn, mut last_failure) = (false, None);
    for batch in batches::pack(due.into_iter().map(task).collect(), MOST_TICKETS) {
        let work = |batch| draw_batch(ledger, stock, batch).boxed();
        let (drawn, failure) = batches::run(batch, work).await;
        has_drawn |= !drawn.is_empty();
        last_failure = failure.or(last_failure);
    }
    if is_cut_short && has_drawn {
        return Ok(Duration::ZERO);
    }
    last_failure.map_or(Ok(DRAWING_PAUSE), |error| Err(error.into()))
}

async fn draw_batch(
    ledger: &Ledger,
    stock: &Stock,
    batch: Vec<Task<Option<Seed>>>,
) -> Result<Vec<Voucher>, seckill_ledger::Error> {
    let job = Job::start("make a draw");
    let draws: Vec<_> = batch.iter().map(|task| (&task.voucher, task.input.as_ref())).collect();
    let drawn = ledger.draw_all(&draws, &job.context()).await?;
    stock.announce(&drawn).await;
    Ok(drawn)
}
