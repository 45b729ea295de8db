//! Tells Redis what the writer has committed. It is best effort: the reconciler stores whatever this does not.
//!
//! While a voucher has plenty of units, its buyers are answered first and many batches share a sync. Their
//! holds count against the old snapshot meanwhile, and a repeat finds its hold and goes to Postgres.

use std::{collections::HashMap, time::Duration};

use futures_util::future::join_all;
use seckill_domain::{Attempt, Buyer, TraceContext, UserId, Voucher, VoucherId, VoucherState};
use seckill_stock::{MAX_SYNCED_BUYERS, Stock, Update};
use seckill_telemetry::{BatchSpans, Operation};

use super::Waiter;
use crate::{
    batch::{Queue, Work},
    workers::Workers,
};

const GAP: Duration = Duration::from_millis(40);
/// With fewer units, late holds could keep other buyers waiting, so Redis hears before the buyers do.
const PLENTY: i64 = 2_000;
const CAPACITY: usize = 4_096;

/// A committed voucher, and buyers that it counts.
pub(super) struct Settled {
    voucher: Voucher,
    buyers: Vec<(UserId, i32, Option<Attempt>)>,
    sampled: Vec<TraceContext>,
}

impl Settled {
    pub(super) fn new(voucher: Voucher) -> Self {
        Self { voucher, buyers: Vec::new(), sampled: Vec::new() }
    }

    pub(super) fn add(&mut self, buyer: &Buyer, latest: Option<Attempt>) {
        self.buyers.push((buyer.user.clone(), buyer.wish.quantity, latest));
        self.sampled.extend(buyer.trace.is_sampled().then(|| buyer.trace.clone()));
    }

    /// A late snapshot must refuse nobody, and must not bring a deleted voucher back.
    fn can_wait(&self) -> bool {
        let counters = &self.voucher.counters;
        counters.available >= PLENTY
            && counters.taken > 0
            && self.voucher.state() == VoucherState::Open
    }

    async fn sync(self, stock: &Stock) {
        let mut spans = BatchSpans::start(Operation::RedisScript("sync.lua"), self.sampled.iter());
        for buyers in self.buyers.chunks(MAX_SYNCED_BUYERS) {
            let mut update = Update::default();
            for (user, quantity, latest) in buyers {
                update.settle(user, *quantity, *latest);
            }
            spans.record(&stock.sync(&self.voucher, &update).await);
        }
    }
}

#[derive(Clone)]
pub(super) struct News {
    stock: Stock,
    late: Queue<Settled>,
}

impl News {
    pub(super) fn start(stock: Stock, workers: &mut Workers) -> Self {
        Self { late: Queue::start(LateSync(stock.clone()), CAPACITY, workers), stock }
    }

    /// Returns when the buyers may be answered.
    pub(super) async fn tell(&self, settled: impl Iterator<Item = Settled>) {
        let urgent = settled.filter_map(|it| match it.can_wait() {
            true => self.late.push(it).err(),
            false => Some(it),
        });
        join_all(urgent.map(|settled| settled.sync(&self.stock))).await;
    }

    /// Drops the holds of buyers whom Postgres has not decided.
    pub(super) async fn release(&self, waiters: &[Waiter]) {
        let mut held: HashMap<&VoucherId, Update> = HashMap::new();
        for Waiter { buyer, .. } in waiters {
            held.entry(&buyer.voucher).or_default().settle(&buyer.user, buyer.wish.quantity, None);
        }
        join_all(held.iter().map(|(voucher, update)| self.stock.release(voucher, update))).await;
    }
}

struct LateSync(Stock);

impl Work for LateSync {
    type Job = Settled;

    const MOST: usize = CAPACITY;

    async fn run(&mut self, batches: Vec<Settled>) -> Vec<Settled> {
        let mut merged: HashMap<_, Settled> = HashMap::new();
        for Settled { voucher, buyers, sampled } in batches {
            // A snapshot from after an erasure or a fail-over must not vouch for buyers from before it.
            let key = (voucher.id.clone(), voucher.history.0, voucher.counters.erasures);
            let all = merged.entry(key).or_insert_with(|| Settled::new(voucher.clone()));
            all.buyers.extend(buyers);
            all.sampled.extend(sampled);
            if voucher.counters.version >= all.voucher.counters.version {
                all.voucher = voucher;
            }
        }
        join_all(merged.into_values().map(|settled| settled.sync(&self.0))).await;
        Vec::new()
    }

    fn gap(&self) -> Duration {
        GAP
    }
}
