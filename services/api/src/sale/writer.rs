//! Has Postgres decide each batch, tells Redis what was committed, and only then answers.

use std::collections::HashMap;

use futures_util::future::join_all;
use seckill_domain::{Buyer, Purchase, VoucherId, deadlines};
use seckill_ledger::{Admission, Ledger};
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
            let result = match admit(&tickets, &self.ledger, &self.monitor).await {
                Err(seckill_ledger::Error::Locked(vouchers)) => {
                    self.locked_out.note_locked(vouchers);
                    continue;
                }
                result => result,
            };
            metrics().batch(Stage::Writer, tickets.len());
            // The next transaction starts while Redis is told. Its timeout bounds how many such tasks live.
            match result {
                Ok(admission) => {
                    tokio::spawn(sync_and_answer(tickets, admission, self.stock.clone()))
                }
                Err(error) => {
                    tokio::spawn(turn_away(tickets, Code::from(&error), self.stock.clone()))
                }
            };
            return;
        }
    }
}

async fn admit(
    tickets: &[Ticket],
    ledger: &Ledger,
    monitor: &Monitor,
) -> Result<Admission, seckill_ledger::Error> {
    let mut buyers: Vec<Buyer> = tickets.iter().map(|ticket| ticket.buyer.clone()).collect();
    let operation = Operation::PostgresTransaction("INSERT reservations outbox");
    let mut spans = BatchSpans::enter(operation, buyers.iter_mut().map(|buyer| &mut buyer.trace));
    let admission = monitor.step_for(Some(&buyers[0].trace), ledger.admit(&buyers)).await;
    spans.record(&admission);
    for (index, purchase) in admission.iter().flat_map(|admission| &admission.purchases).enumerate()
    {
        if let Purchase::Accepted(order) = purchase {
            spans.note(index, "seckill.order.id", || order.id.to_string());
        }
    }
    admission
}

async fn sync_and_answer(tickets: Vec<Ticket>, admission: Admission, stock: Stock) {
    let mut updates: HashMap<&VoucherId, Update> = HashMap::new();
    for (Ticket { buyer, .. }, latest) in tickets.iter().zip(&admission.attempts) {
        updates.entry(&buyer.voucher).or_default().settle(
            &buyer.user,
            buyer.wish.quantity,
            *latest,
        );
    }
    let traces = tickets.iter().map(|ticket| &ticket.buyer.trace);
    let mut spans = BatchSpans::start(Operation::RedisScript("sync.lua"), traces);
    // Best effort: the reconciler stores whatever this does not.
    let syncs = admission
        .quotas
        .iter()
        .map(|(voucher, quota)| stock.sync(voucher, quota, &updates[voucher]));
    join_all(syncs).await.iter().for_each(|synced| spans.record(synced));
    drop(spans);
    for (ticket, purchase) in tickets.into_iter().zip(admission.purchases) {
        ticket.answer(Answer::Decided(purchase));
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
