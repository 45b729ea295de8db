//! Answers the crowd that keeps coming after the last unit has gone, without asking Redis about each buyer.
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
use seckill_ledger::{Error, Ledger};
use seckill_telemetry::Monitor;
use tokio::sync::Notify;

use crate::throttle::Throttle;

/// The buyers who are refused are counted in windows of this length.
const CROWD_WINDOW: Duration = Duration::from_millis(250);
/// Once a voucher's winners have been read, they are kept until the refusals in a window fall below
/// `crowd_buyers` divided by this.
const THINNING: f64 = 10.0;
const MOST_VOUCHERS: usize = 64;
/// A larger sale is left to Redis, since every api would have to read all its winners.
const MOST_WINNERS: i64 = 100_000;
const WINNERS_AT_ONCE: i64 = 2_000;

#[derive(Clone)]
pub(crate) struct SoldOut {
    /// It is a crowd if this many buyers of one voucher are refused in a window. 0 turns this
    /// feature off.
    crowd_buyers: f64,
    crowds: Arc<Mutex<HashMap<VoucherId, Crowd>>>,
    has_work: Arc<Notify>,
}

#[derive(Default)]
struct Crowd {
    /// In the present window.
    refused: usize,
    /// How many of them were refused from the snapshot, and not by Redis.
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
    pub(super) fn new(crowd_per_second: u32) -> Self {
        let crowd_buyers = f64::from(crowd_per_second) * CROWD_WINDOW.as_secs_f64();
        Self { crowd_buyers, crowds: Arc::default(), has_work: Arc::default() }
    }

    /// The answer to this buyer and the voucher's line, if a fresh snapshot has them.
    pub(crate) fn refusal(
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
        if buyers == 0 || self.crowd_buyers == 0.0 {
            return;
        }
        let mut crowds = self.crowds();
        if crowds.len() < MOST_VOUCHERS || crowds.contains_key(voucher) {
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
                monitor.record(None, &self.refresh(&ledger, &mut watched).await);
                tokio::time::sleep(deadlines::SOLD_OUT_REFRESH).await;
            }
            watched = self.end_window(&throttle);
            if watched.is_empty() {
                monitor.record(None, &Ok::<_, Error>(()));
            }
        }
    }

    /// Forgets the crowds that have gone, and names the vouchers of the others.
    fn end_window(&self, throttle: &Throttle) -> Vec<VoucherId> {
        let mut crowds = self.crowds();
        crowds.retain(|_, crowd| {
            throttle.note_buyers(std::mem::take(&mut crowd.refused_here));
            let weight = if crowd.winners.seq > 0 { THINNING } else { 1.0 };
            std::mem::take(&mut crowd.refused) as f64 * weight >= self.crowd_buyers
        });
        crowds.keys().cloned().collect()
    }

    /// Reads the vouchers, and takes those that can have no snapshot out of `watched`.
    async fn refresh(&self, ledger: &Ledger, watched: &mut Vec<VoucherId>) -> Result<(), Error> {
        if watched.is_empty() {
            return Ok(());
        }
        let (read_at, mut incomplete) = (Instant::now(), None);
        for voucher in ledger.vouchers(watched).await? {
            let mut crowds = self.crowds();
            let Some(Crowd { winners, snapshot, .. }) = crowds.get_mut(&voucher.id) else {
                continue;
            };
            *snapshot = None;
            // Reservations that were read from another history may be gone.
            if winners.history != voucher.history {
                *winners = Winners { history: voucher.history, ..Winners::default() };
            }
            // While a unit is free, a grant or the line can make a new winner at any moment.
            if voucher.available > 0 || voucher.taken > MOST_WINNERS {
                watched.retain(|id| *id != voucher.id);
            } else if winners.seq == voucher.taken {
                *snapshot = Some((voucher, read_at));
            } else {
                let up_to = voucher.taken.min(winners.seq + WINNERS_AT_ONCE);
                incomplete = Some((voucher.id, winners.seq, up_to));
            }
        }
        // Each refresh reads only one page of one voucher's winners, so that the other vouchers'
        // snapshots stay fresh.
        let Some((id, after, up_to)) = incomplete else { return Ok(()) };
        let buyers = ledger.buyers(&id, after, up_to).await?;
        if let Some(Crowd { winners, .. }) = self.crowds().get_mut(&id) {
            winners.seq += buyers.len() as i64;
            for (user, _) in &buyers {
                winners.hashes.insert(winners.hash(user));
            }
        }
        Ok(())
    }

    fn crowds(&self) -> MutexGuard<'_, HashMap<VoucherId, Crowd>> {
        self.crowds.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
