//! Has Postgres decide each batch, tells Redis what was committed, and only then answers.

use std::collections::{BTreeMap, HashMap};

use futures_util::future::join_all;
use seckill_domain::{Attempt, Buyer, Purchase, Voucher, VoucherId, deadlines, line::LineKind};
use seckill_ledger::{Admission, Entrance, Ledger};
use seckill_stock::{MAX_SYNCED_BUYERS, Stock, Update};
use seckill_telemetry::{BatchSpans, Monitor, Operation, Stage, metrics};
use tokio::sync::mpsc;

use super::{Answer, Waiter, locked::LockedOut};
use crate::problem::Code;

/// One lane: a connection, and the buyers of the vouchers that fall to it.
pub(super) struct Writer {
    pub ledger: Ledger,
    pub stock: Stock,
    pub monitor: Monitor,
    pub locked_out: LockedOut,
}

impl Writer {
    pub(super) async fn run(mut self, mut queue: mpsc::Receiver<Waiter>) {
        // The first buyer of a sale should not have to wait for a connection and its statements.
        self.monitor.record(None, &self.ledger.admit(&[]).await);
        loop {
            let mut waiters = Vec::new();
            let arrivals = queue.recv_many(&mut waiters, MAX_SYNCED_BUYERS);
            let received = match self.locked_out.retry_at() {
                Some(retry) => tokio::time::timeout_at(retry, arrivals).await.ok(),
                None => Some(arrivals.await),
            };
            if received == Some(0) {
                return;
            }
            self.decide(waiters).await;
            let mut waiting = self.locked_out.take_if_due().into_iter();
            while waiting.len() > 0 {
                self.decide(waiting.by_ref().take(MAX_SYNCED_BUYERS).collect()).await;
            }
        }
    }

    async fn decide(&mut self, mut waiters: Vec<Waiter>) {
        let entrants = waiters.extract_if(.., |waiter| waiter.enters).collect();
        // Entrants go first, so that a purchase which arrived with them does not overtake them.
        self.decide_alike(entrants).await;
        self.decide_alike(waiters).await;
    }

    /// Decides waiters that all buy, or all enter.
    async fn decide_alike(&mut self, mut waiters: Vec<Waiter>) {
        loop {
            let is_overdue =
                |waiter: &mut Waiter| waiter.queued_at.elapsed() > deadlines::WRITER_QUEUE;
            let mut shed: Vec<Waiter> = waiters.extract_if(.., is_overdue).collect();
            shed.extend(self.locked_out.set_aside(&mut waiters));
            if !shed.is_empty() {
                tokio::spawn(turn_away(shed, Code::Busy, self.stock.clone()));
            }
            if waiters.is_empty() {
                return;
            }
            let result = match waiters[0].enters {
                true => enter(&waiters, &self.ledger, &self.monitor).await,
                false => admit(&waiters, &self.ledger, &self.monitor).await,
            };
            let result = match result {
                Err(seckill_ledger::Error::Locked(vouchers)) => {
                    self.locked_out.note_locked(vouchers);
                    continue;
                }
                result => result,
            };
            metrics().batch(Stage::Writer, waiters.len());
            // A task tells Redis, so that the next transaction can start meanwhile. The timeout for
            // Redis limits how many such tasks exist at once.
            match result {
                Ok(decided) => tokio::spawn(sync_and_answer(waiters, decided, self.stock.clone())),
                Err(error) => {
                    tokio::spawn(turn_away(waiters, Code::from(&error), self.stock.clone()))
                }
            };
            return;
        }
    }
}

/// A committed batch.
struct Decided {
    answers: Vec<Answer>,
    attempts: Vec<Option<Attempt>>,
    vouchers: BTreeMap<VoucherId, Voucher>,
}

/// The line of each waiter's voucher.
fn lines(
    waiters: &[Waiter],
    vouchers: &BTreeMap<VoucherId, Voucher>,
) -> impl Iterator<Item = LineKind> {
    let line = |waiter: &Waiter| Some(vouchers.get(&waiter.buyer.voucher)?.terms.line);
    waiters.iter().map(move |waiter| line(waiter).unwrap_or_default())
}

async fn enter(
    waiters: &[Waiter],
    ledger: &Ledger,
    monitor: &Monitor,
) -> Result<Decided, seckill_ledger::Error> {
    let mut buyers: Vec<Buyer> = waiters.iter().map(|waiter| waiter.buyer.clone()).collect();
    let operation = Operation::PostgresTransaction("INSERT entries outbox");
    let mut spans = BatchSpans::enter(operation, buyers.iter_mut().map(|buyer| &mut buyer.trace));
    let entrance = monitor.step(Some(&buyers[0].trace), Box::pin(ledger.enter(&buyers))).await;
    spans.record(&entrance);
    let Entrance { outcomes, attempts, vouchers } = entrance?;
    let outcomes = outcomes.into_iter().zip(lines(waiters, &vouchers));
    let answers =
        outcomes.map(|(outcome, line)| Answer::Entered(Box::new(outcome), line)).collect();
    Ok(Decided { answers, attempts, vouchers })
}

async fn admit(
    waiters: &[Waiter],
    ledger: &Ledger,
    monitor: &Monitor,
) -> Result<Decided, seckill_ledger::Error> {
    let mut buyers: Vec<Buyer> = waiters.iter().map(|waiter| waiter.buyer.clone()).collect();
    let operation = Operation::PostgresTransaction("INSERT reservations outbox");
    let mut spans = BatchSpans::enter(operation, buyers.iter_mut().map(|buyer| &mut buyer.trace));
    let admission = monitor.step(Some(&buyers[0].trace), ledger.admit(&buyers)).await;
    spans.record(&admission);
    let Admission { purchases, attempts, vouchers } = admission?;
    for (index, purchase) in purchases.iter().enumerate() {
        if let Purchase::Accepted(order) = purchase {
            spans.note(index, "seckill.order.id", || order.id.to_string());
        }
    }
    let purchases = purchases.into_iter().zip(lines(waiters, &vouchers));
    let answers = purchases.map(|(purchase, line)| Answer::Decided(purchase, line)).collect();
    Ok(Decided { answers, attempts, vouchers })
}

async fn sync_and_answer(waiters: Vec<Waiter>, decided: Decided, stock: Stock) {
    let mut updates: HashMap<&VoucherId, Update> = HashMap::new();
    for (Waiter { buyer, .. }, latest) in waiters.iter().zip(&decided.attempts) {
        updates.entry(&buyer.voucher).or_default().settle(
            &buyer.user,
            buyer.wish.quantity,
            *latest,
        );
    }
    let traces = waiters.iter().map(|waiter| &waiter.buyer.trace);
    let mut spans = BatchSpans::start(Operation::RedisScript("sync.lua"), traces);
    // Best effort: the reconciler stores whatever this does not.
    let syncs = decided.vouchers.iter().map(|(id, voucher)| stock.sync(voucher, &updates[id]));
    join_all(syncs).await.iter().for_each(|synced| spans.record(synced));
    drop(spans);
    for (waiter, answer) in waiters.into_iter().zip(decided.answers) {
        waiter.answer(answer);
    }
}

async fn turn_away(waiters: Vec<Waiter>, code: Code, stock: Stock) {
    // If the commit may have happened, the units may be sold. So the holds stay until they lapse,
    // and a later sync brings Redis the true quota.
    if code != Code::OutcomeUnknown {
        let mut held: HashMap<&VoucherId, Update> = HashMap::new();
        for Waiter { buyer, .. } in &waiters {
            held.entry(&buyer.voucher).or_default().settle(&buyer.user, buyer.wish.quantity, None);
        }
        join_all(held.iter().map(|(voucher, update)| stock.release(voucher, update))).await;
    }
    for waiter in waiters {
        waiter.answer(Answer::Failed(code));
    }
}
