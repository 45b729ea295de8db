//! Has Postgres decide each batch, tells Redis what was committed, and only then answers.

use std::collections::HashMap;

use futures_util::future::join_all;
use seckill_domain::{Attempt, Buyer, Purchase, Quota, VoucherId, deadlines, line::LineKind};
use seckill_ledger::{Admission, Entrance, Ledger};
use seckill_stock::{MAX_SYNCED_BUYERS, Stock, Update};
use seckill_telemetry::{BatchSpans, Monitor, Operation, Stage, metrics};
use tokio::sync::mpsc;

use super::{Answer, Ticket, locked::LockedOut};
use crate::problem::Code;

/// One lane: a connection, and the buyers of the vouchers that fall to it.
pub(super) struct Writer {
    pub ledger: Ledger,
    pub stock: Stock,
    pub monitor: Monitor,
    pub locked_out: LockedOut,
}

impl Writer {
    pub(super) async fn run(mut self, mut queue: mpsc::Receiver<Ticket>) {
        // The first buyer of a sale should not have to wait for a connection and its statements.
        self.monitor.record(None, &self.ledger.admit(&[]).await);
        loop {
            let mut tickets = Vec::new();
            let arrivals = queue.recv_many(&mut tickets, MAX_SYNCED_BUYERS);
            let received = match self.locked_out.retry_at() {
                Some(retry) => tokio::time::timeout_at(retry, arrivals).await.ok(),
                None => Some(arrivals.await),
            };
            if received == Some(0) {
                return;
            }
            self.decide(tickets).await;
            let mut waiting = self.locked_out.take_if_due().into_iter();
            while waiting.len() > 0 {
                self.decide(waiting.by_ref().take(MAX_SYNCED_BUYERS).collect()).await;
            }
        }
    }

    async fn decide(&mut self, mut tickets: Vec<Ticket>) {
        let entrants = tickets.extract_if(.., |ticket| ticket.enters).collect();
        // Entrants go first, so that a purchase which arrived with them does not overtake them.
        self.decide_alike(entrants).await;
        self.decide_alike(tickets).await;
    }

    /// Decides tickets that all buy, or all enter.
    async fn decide_alike(&mut self, mut tickets: Vec<Ticket>) {
        loop {
            let is_overdue =
                |ticket: &mut Ticket| ticket.queued_at.elapsed() > deadlines::WRITER_QUEUE;
            let mut shed: Vec<Ticket> = tickets.extract_if(.., is_overdue).collect();
            shed.extend(self.locked_out.set_aside(&mut tickets));
            if !shed.is_empty() {
                tokio::spawn(turn_away(shed, Code::Busy, self.stock.clone()));
            }
            if tickets.is_empty() {
                return;
            }
            let result = match tickets[0].enters {
                true => enter(&tickets, &self.ledger, &self.monitor).await,
                false => admit(&tickets, &self.ledger, &self.monitor).await,
            };
            let result = match result {
                Err(seckill_ledger::Error::Locked(vouchers)) => {
                    self.locked_out.note_locked(vouchers);
                    continue;
                }
                result => result,
            };
            metrics().batch(Stage::Writer, tickets.len());
            // The next transaction starts while Redis is told. Its timeout bounds how many such tasks live.
            match result {
                Ok(decided) => tokio::spawn(sync_and_answer(tickets, decided, self.stock.clone())),
                Err(error) => {
                    tokio::spawn(turn_away(tickets, Code::from(&error), self.stock.clone()))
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
    quotas: Vec<(VoucherId, Quota)>,
}

/// The line of each ticket's voucher. `quotas` is in the order of their ids.
fn lines(tickets: &[Ticket], quotas: &[(VoucherId, Quota)]) -> impl Iterator<Item = LineKind> {
    tickets.iter().map(|ticket| {
        let found = quotas.binary_search_by_key(&&ticket.buyer.voucher, |(id, _)| id);
        found.map_or(LineKind::Off, |index| quotas[index].1.line.kind)
    })
}

async fn enter(
    tickets: &[Ticket],
    ledger: &Ledger,
    monitor: &Monitor,
) -> Result<Decided, seckill_ledger::Error> {
    let mut buyers: Vec<Buyer> = tickets.iter().map(|ticket| ticket.buyer.clone()).collect();
    let operation = Operation::PostgresTransaction("INSERT entries outbox");
    let mut spans = BatchSpans::enter(operation, buyers.iter_mut().map(|buyer| &mut buyer.trace));
    let entrance = monitor.step_for(Some(&buyers[0].trace), Box::pin(ledger.enter(&buyers))).await;
    spans.record(&entrance);
    let Entrance { outcomes, attempts, quotas } = entrance?;
    let outcomes = outcomes.into_iter().zip(lines(tickets, &quotas));
    let answers =
        outcomes.map(|(outcome, line)| Answer::Entered(Box::new(outcome), line)).collect();
    Ok(Decided { answers, attempts, quotas })
}

async fn admit(
    tickets: &[Ticket],
    ledger: &Ledger,
    monitor: &Monitor,
) -> Result<Decided, seckill_ledger::Error> {
    let mut buyers: Vec<Buyer> = tickets.iter().map(|ticket| ticket.buyer.clone()).collect();
    let operation = Operation::PostgresTransaction("INSERT reservations outbox");
    let mut spans = BatchSpans::enter(operation, buyers.iter_mut().map(|buyer| &mut buyer.trace));
    let admission = monitor.step_for(Some(&buyers[0].trace), ledger.admit(&buyers)).await;
    spans.record(&admission);
    let Admission { purchases, attempts, quotas } = admission?;
    for (index, purchase) in purchases.iter().enumerate() {
        if let Purchase::Accepted(order) = purchase {
            spans.note(index, "seckill.order.id", || order.id.to_string());
        }
    }
    let purchases = purchases.into_iter().zip(lines(tickets, &quotas));
    let answers = purchases.map(|(purchase, line)| Answer::Decided(purchase, line)).collect();
    Ok(Decided { answers, attempts, quotas })
}

async fn sync_and_answer(tickets: Vec<Ticket>, decided: Decided, stock: Stock) {
    let mut updates: HashMap<&VoucherId, Update> = HashMap::new();
    for (Ticket { buyer, .. }, latest) in tickets.iter().zip(&decided.attempts) {
        updates.entry(&buyer.voucher).or_default().settle(
            &buyer.user,
            buyer.wish.quantity,
            *latest,
        );
    }
    let traces = tickets.iter().map(|ticket| &ticket.buyer.trace);
    let mut spans = BatchSpans::start(Operation::RedisScript("sync.lua"), traces);
    // Best effort: the reconciler stores whatever this does not.
    let syncs =
        decided.quotas.iter().map(|(voucher, quota)| stock.sync(voucher, quota, &updates[voucher]));
    join_all(syncs).await.iter().for_each(|synced| spans.record(synced));
    drop(spans);
    for (ticket, answer) in tickets.into_iter().zip(decided.answers) {
        ticket.answer(answer);
    }
}

async fn turn_away(tickets: Vec<Ticket>, code: Code, stock: Stock) {
    // After a commit that may have happened, the holds stand in for the units until a sync knows.
    if code != Code::OutcomeUnknown {
        let mut held: HashMap<&VoucherId, Update> = HashMap::new();
        for Ticket { buyer, .. } in &tickets {
            held.entry(&buyer.voucher).or_default().settle(&buyer.user, buyer.wish.quantity, None);
        }
        join_all(held.iter().map(|(voucher, update)| stock.release_units(voucher, update))).await;
    }
    for ticket in tickets {
        ticket.answer(Answer::Failed(code));
    }
}
