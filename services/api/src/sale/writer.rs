//! Has Postgres decide each batch, tells Redis what was committed, and only then answers.

use std::collections::HashMap;

use futures_util::future::join_all;
use seckill_domain::{Buyer, Purchase, UserId, VoucherId, deadlines};
use seckill_ledger::{Admission, Ledger};
use seckill_stock::{MAX_SYNCED_BUYERS, Stock, Update};
use seckill_telemetry::{BatchSpans, Monitor, Operation, Stage, metrics};
use tokio::sync::mpsc;

use super::{Answer, Ticket};
use crate::problem::Code;

pub(super) async fn run(
    mut queue: mpsc::Receiver<Ticket>,
    ledger: Ledger,
    stock: Stock,
    monitor: Monitor,
) {
    // The first buyer of a sale should not have to wait for a connection and its statements.
    monitor.record(None, &ledger.admit(&[]).await);
    loop {
        let mut tickets = Vec::new();
        if queue.recv_many(&mut tickets, MAX_SYNCED_BUYERS).await == 0 {
            return;
        }
        let overdue: Vec<Ticket> = tickets
            .extract_if(.., |ticket| ticket.queued_at.elapsed() > deadlines::WRITER_QUEUE)
            .collect();
        if !overdue.is_empty() {
            tokio::spawn(turn_away(overdue, Code::Busy, stock.clone()));
        }
        if tickets.is_empty() {
            continue;
        }
        metrics().batch(Stage::Writer, tickets.len());
        // The next transaction starts while Redis is told. Its timeout bounds how many such tasks live.
        match admit(&tickets, &ledger, &monitor).await {
            Ok(admission) => tokio::spawn(sync_and_answer(tickets, admission, stock.clone())),
            Err(error) => tokio::spawn(turn_away(tickets, Code::from(&error), stock.clone())),
        };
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
    for (Ticket { buyer, .. }, purchase) in tickets.iter().zip(&admission.purchases) {
        let update = updates.entry(&buyer.voucher).or_default();
        update.settled.push(&buyer.user);
        match purchase {
            Purchase::Accepted(order) => update.buyers.push((&buyer.user, order.id)),
            Purchase::AlreadyOrdered(order) => update.buyers.push((&buyer.user, *order)),
            Purchase::NoSuchVoucher | Purchase::Refused(_) | Purchase::Blocked => {}
        }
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
        let mut held: HashMap<&VoucherId, Vec<&UserId>> = HashMap::new();
        for Ticket { buyer, .. } in &tickets {
            held.entry(&buyer.voucher).or_default().push(&buyer.user);
        }
        join_all(held.iter().map(|(voucher, users)| stock.release(voucher, users))).await;
    }
    for ticket in tickets {
        ticket.answer(Answer::Failed(code));
    }
}
