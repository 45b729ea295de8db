//! Asks Redis about each batch of buyers, answers those that it can, and passes the rest to the writer.

use std::{
    collections::HashMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    iter,
};

use futures_util::future::join_all;
use seckill_domain::{Purchase, VoucherId, line::LineKind};
use seckill_stock::{MAX_BUYERS, Stock, Verdict};
use seckill_telemetry::{BatchSpans, Monitor, Operation, Stage, metrics};
use tokio::sync::mpsc;

use super::{Answer, Waiter};
use crate::{batch::Queue, problem::Code, throttle::Throttle};

const BUYERS_AT_ONCE: usize = 2_048;

pub(super) struct Filter {
    pub lanes: Vec<Queue<Waiter>>,
    pub stock: Stock,
    pub monitor: Monitor,
}

impl Filter {
    pub(super) async fn run(self, mut queue: mpsc::Receiver<Waiter>, throttle: Throttle) {
        metrics().redis_bypassed(0);
        while let Some(first) = queue.recv().await {
            // Tokio runs a woken task before the other tasks that are ready. Yielding lets the
            // requests that are ready join this batch.
            tokio::task::yield_now().await;
            let waiters = iter::once(first).chain(iter::from_fn(|| queue.try_recv().ok()));
            let mut batches: HashMap<VoucherId, Vec<Vec<Waiter>>> = HashMap::new();
            for waiter in waiters.take(BUYERS_AT_ONCE) {
                let batches = batches.entry(waiter.buyer.voucher.clone()).or_default();
                match batches.last_mut().filter(|batch| batch.len() < MAX_BUYERS) {
                    Some(batch) => batch.push(waiter),
                    None => batches.push(vec![waiter]),
                }
            }
            throttle.note_buyers(batches.values().flatten().map(Vec::len).sum());
            // The calls share one connection, so they cost one round trip between them.
            join_all(batches.into_values().flatten().map(|batch| self.ask_redis(batch))).await;
        }
    }

    /// Asks Redis about buyers of one voucher, and then answers each or passes them to the writer.
    async fn ask_redis(&self, mut batch: Vec<Waiter>) {
        let Self { lanes, stock, monitor } = self;
        // A voucher keeps to one lane, so that this api's own transactions do not wait for each other.
        // Only those with vouchers of one group do, at that group's lock.
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(&batch[0].buyer.voucher);
        let pass_on = |waiter| {
            if let Err(waiter) = lanes[hash as usize % lanes.len()].push(waiter) {
                waiter.answer(Answer::Failed(Code::Busy));
            }
        };
        batch.extract_if(.., |waiter| waiter.enters).for_each(pass_on);
        let Some(Waiter { buyer: first, .. }) = batch.first() else { return };
        let traces = batch.iter().map(|waiter| &waiter.buyer.trace);
        let mut spans = BatchSpans::start(Operation::RedisScript("reserve.lua"), traces);
        let requests: Vec<_> = batch
            .iter()
            .map(|Waiter { buyer, .. }| (&buyer.user, buyer.wish, &buyer.scopes))
            .collect();
        let verdicts = stock.reserve(&first.voucher, &requests).await;
        monitor.record(Some(&first.trace), &verdicts);
        spans.record(&verdicts);
        drop(spans);
        metrics().batch(Stage::Filter, batch.len());
        let (verdicts, line) = verdicts.unwrap_or_else(|_| {
            metrics().redis_bypassed(batch.len());
            (vec![Verdict::AskPostgres; batch.len()], LineKind::Off)
        });
        for (waiter, verdict) in batch.into_iter().zip(verdicts) {
            match verdict {
                Verdict::AlreadyOrdered(order) => {
                    waiter.answer(Answer::Decided(Purchase::AlreadyOrdered(order), line))
                }
                Verdict::Refused(refusal) => {
                    waiter.answer(Answer::Decided(Purchase::Refused(refusal), line))
                }
                Verdict::Contended => waiter.answer(Answer::Contended),
                Verdict::Go | Verdict::AskPostgres => pass_on(waiter),
            }
        }
    }
}

/// Reports a Redis that is down or refuses the login before the first buyer finds out.
pub(super) async fn watch_redis(stock: Stock, monitor: Monitor) {
    loop {
        monitor.record(None, &stock.probe().await);
        tokio::time::sleep(crate::PROBE_PAUSE).await;
    }
}
