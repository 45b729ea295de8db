//! Keeps Redis's copy of every live sale current and complete.
//!
//! Redis trusts a snapshot for 5 s after a sync has confirmed it. Vouchers that changed lately are
//! synced at every step, and the quiet ones take turns, so that each is confirmed every 3 s.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use seckill_domain::{Quota, VoucherId};
use seckill_ledger::Ledger;
use seckill_stock::{MAX_SYNCED_BUYERS, Stock, Synced, Update};
use seckill_telemetry::metrics;

use crate::Error;

const PAUSE: Duration = Duration::from_millis(250);
const TURNS: i32 = 12;
const RECENT: Duration = Duration::from_secs(3);
const SYNCS_AT_ONCE: usize = 256;
/// A voucher that is no longer synced stops counting as out of step after this.
const REMEMBER: Duration = Duration::from_secs(10);

pub(crate) struct Rebuilder {
    ledger: Ledger,
    stock: Stock,
    turn: i32,
    next_due: Instant,
    /// Vouchers whose buyers Redis does not all have, with the cursor that it last reported.
    incomplete: BTreeMap<VoucherId, (Quota, i64)>,
    out_of_step: HashMap<VoucherId, Instant>,
}

impl Rebuilder {
    pub(crate) fn new(ledger: Ledger, stock: Stock) -> Self {
        let (incomplete, out_of_step) = Default::default();
        Self { ledger, stock, turn: 0, next_due: Instant::now(), incomplete, out_of_step }
    }

    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        // After a slow step the next ones follow at once, up to one round of turns.
        self.turn = (self.turn + 1) % TURNS;
        self.next_due = (self.next_due + PAUSE).max(Instant::now() - RECENT);
        let quotas = self.ledger.live_quotas(RECENT, self.turn, TURNS).await?;

        let (mut ahead, mut failure) = (HashMap::new(), None);
        for quotas in quotas.chunks(SYNCS_AT_ONCE) {
            let nothing = Update::default();
            let syncs =
                quotas.iter().map(|(voucher, quota)| self.stock.sync(voucher, quota, &nothing));
            for ((voucher, quota), synced) in quotas.iter().zip(join_all(syncs).await) {
                match synced {
                    Ok(synced) => ahead.extend(self.compare(voucher, quota, synced)),
                    Err(error) => failure = Some(error),
                }
            }
        }
        self.find_out_of_step(ahead).await?;
        self.copy_buyers().await?;
        let pause = self.next_due.saturating_duration_since(Instant::now());
        failure.map_or(Ok(pause), |error| Err(error.into()))
    }

    /// Notes missing buyers, and returns Redis's version if it is newer than the one that was read.
    fn compare(
        &mut self,
        voucher: &VoucherId,
        quota: &Quota,
        synced: Synced,
    ) -> Option<(VoucherId, i64)> {
        if synced.cursor < quota.taken {
            self.incomplete.insert(voucher.clone(), (quota.clone(), synced.cursor));
        } else {
            self.incomplete.remove(voucher);
        }
        if synced.version <= quota.version {
            self.out_of_step.remove(voucher);
        }
        (synced.version > quota.version).then(|| (voucher.clone(), synced.version))
    }

    /// Redis is often ahead of a quota that was read a moment ago. If it is also ahead of one read
    /// afterwards, Postgres has gone back in time.
    async fn find_out_of_step(&mut self, ahead: HashMap<VoucherId, i64>) -> Result<(), Error> {
        if !ahead.is_empty() {
            let ids: Vec<VoucherId> = ahead.keys().cloned().collect();
            for voucher in self.ledger.vouchers(&ids).await? {
                if ahead[&voucher.id] <= voucher.version {
                    self.out_of_step.remove(&voucher.id);
                } else if self.out_of_step.insert(voucher.id.clone(), Instant::now()).is_none() {
                    tracing::error!(voucher = %voucher.id, "Redis knows more than Postgres; run `seckill resync`");
                }
            }
        }
        self.out_of_step.retain(|_, seen| seen.elapsed() < REMEMBER);
        metrics().redis_out_of_step(self.out_of_step.len());
        Ok(())
    }

    /// Copies a page of each incomplete voucher in turn, so that a huge one starves no other. It
    /// stops when the next step is due, so that snapshots stay fresh, but always copies one page.
    async fn copy_buyers(&mut self) -> Result<(), Error> {
        while !self.incomplete.is_empty() {
            for voucher in self.incomplete.keys().cloned().collect::<Vec<_>>() {
                let Some((quota, cursor)) = self.incomplete.remove(&voucher) else { continue };
                let end = quota.taken.min(cursor + MAX_SYNCED_BUYERS as i64);
                let page = self.ledger.buyers(&voucher, cursor, end).await?;
                let update = Update {
                    buyers: page.iter().map(|(user, order)| (user, *order)).collect(),
                    settled: page.iter().map(|(user, _)| user).collect(),
                    covers: Some(cursor..end),
                };
                let synced = self.stock.sync(&voucher, &quota, &update).await?;
                self.compare(&voucher, &quota, synced);
                if Instant::now() > self.next_due {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
