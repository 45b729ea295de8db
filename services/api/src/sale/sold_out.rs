//! Answers the crowd that keeps coming after a sale is over, without asking Redis about each buyer.
//!
//! While a crowd is being refused, this api reads the voucher from Postgres many times a second, and
//! keeps a hash of everyone who ever had an order for it. Anyone else is refused from that snapshot.
//! A buyer whose hash is there takes the usual path, so a winner still hears of their order.

use std::{
    collections::{HashMap, HashSet},
    hash::BuildHasher,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use seckill_domain::{
    History, Refusal, Scopes, UserId, Voucher, VoucherId, deadlines, line::LineKind,
};
use seckill_ledger::Ledger;
use seckill_telemetry::Monitor;
use tokio::sync::Notify;

use crate::throttle::Throttle;

/// It is a crowd if this many buyers of one voucher are refused in a window.
const CROWD_BUYERS: usize = 250;
const CROWD_WINDOW: Duration = Duration::from_millis(250);
const MOST_VOUCHERS: usize = 64;
/// A larger sale is left to Redis, since every api would have to read all its winners.
const MOST_WINNERS: i64 = 100_000;
const WINNERS_AT_ONCE: i64 = 2_000;

#[derive(Clone, Default)]
pub(super) struct SoldOut {
    crowds: Arc<Mutex<HashMap<VoucherId, Crowd>>>,
    has_work: Arc<Notify>,
}

#[derive(Default)]
struct Crowd {
    /// In the present window.
    refused: usize,
    /// Those of them who were refused here.
    refused_here: usize,
    winners: Winners,
    /// Present only if `winners` has all of its buyers. It comes with the time when its read began.
    snapshot: Option<(Voucher, Instant)>,
}

/// The buyers of the reservations up to `seq`.
#[derive(Default)]
struct Winners {
    history: History,
    seq: i64,
    hashes: HashSet<u64>,
}

impl Winners {
    fn hash(&self, user: &UserId) -> u64 {
        self.hashes.hasher().hash_one(user)
    }
}

/// Whether a refusal is one that goes on for as long as no unit comes back.
pub(super) fn is_over(refusal: Refusal) -> bool {
    matches!(refusal, Refusal::SoldOut | Refusal::Ended)
}

impl SoldOut {
    /// The answer to this buyer, if a fresh snapshot has it.
    pub(super) fn refusal(
        &self,
        voucher: &VoucherId,
        user: &UserId,
        quantity: i32,
        scopes: &Scopes,
    ) -> Option<(Refusal, LineKind)> {
        let mut crowds = self.crowds();
        let crowd = crowds.get_mut(voucher)?;
        let ((voucher, read_at), winners) = (crowd.snapshot.as_ref()?, &crowd.winners);
        let age = read_at.elapsed();
        if age > deadlines::SOLD_OUT_TRUST || winners.hashes.contains(&winners.hash(user)) {
            return None;
        }
        let refusal = voucher.quota().refusal_of(quantity, scopes, voucher.server_time + age);
        let answer = (refusal.filter(|refusal| is_over(*refusal))?, voucher.line.kind);
        crowd.refused += 1;
        crowd.refused_here += 1;
        Some(answer)
    }

    /// Counts buyers to whom Redis has said that the sale is over.
    pub(super) fn note_refused(&self, voucher: &VoucherId, buyers: usize) {
        let mut crowds = self.crowds();
        if buyers > 0 && (crowds.len() < MOST_VOUCHERS || crowds.contains_key(voucher)) {
            crowds.entry(voucher.clone()).or_default().refused += buyers;
            self.has_work.notify_one();
        }
    }

    /// Keeps the snapshots fresh. It costs nothing while there is no crowd.
    pub(super) async fn run(self, ledger: Ledger, throttle: Throttle, monitor: Monitor) {
        let mut watched = Vec::new();
        loop {
            if self.crowds().is_empty() {
                self.has_work.notified().await;
            }
            let began = Instant::now();
            while began.elapsed() < CROWD_WINDOW {
                if !watched.is_empty() {
                    monitor.record(None, &self.refresh(&ledger, &watched).await);
                }
                tokio::time::sleep(deadlines::SOLD_OUT_REFRESH).await;
            }
            watched = self.end_window(&throttle);
        }
    }

    /// Forgets the crowds that have gone, and names the vouchers of the others.
    fn end_window(&self, throttle: &Throttle) -> Vec<VoucherId> {
        let mut crowds = self.crowds();
        crowds.retain(|_, crowd| {
            throttle.note_buyers(std::mem::take(&mut crowd.refused_here));
            std::mem::take(&mut crowd.refused) >= CROWD_BUYERS
        });
        crowds.keys().cloned().collect()
    }

    async fn refresh(
        &self,
        ledger: &Ledger,
        ids: &[VoucherId],
    ) -> Result<(), seckill_ledger::Error> {
        let read_at = Instant::now();
        for voucher in ledger.vouchers(ids).await? {
            let known = self.with_crowd(&voucher.id, |crowd| {
                // Reservations that were read from another history may be gone.
                if crowd.winners.history != voucher.history {
                    crowd.winners = Winners { history: voucher.history, ..Winners::default() };
                    crowd.snapshot = None;
                }
                crowd.winners.seq
            });
            let mut buyers = Vec::new();
            if known < voucher.taken && voucher.taken <= MOST_WINNERS {
                let up_to = voucher.taken.min(known + WINNERS_AT_ONCE);
                buyers = ledger.buyers(&voucher.id, known, up_to).await?;
            }
            self.with_crowd(&voucher.id.clone(), |Crowd { winners, snapshot, .. }| {
                for (user, _) in &buyers {
                    winners.hashes.insert(winners.hash(user));
                }
                winners.seq += buyers.len() as i64;
                *snapshot = (winners.seq == voucher.taken).then_some((voucher, read_at));
            });
        }
        Ok(())
    }

    fn with_crowd<T>(&self, voucher: &VoucherId, work: impl FnOnce(&mut Crowd) -> T) -> T {
        work(self.crowds().entry(voucher.clone()).or_default())
    }

    fn crowds(&self) -> MutexGuard<'_, HashMap<VoucherId, Crowd>> {
        self.crowds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
