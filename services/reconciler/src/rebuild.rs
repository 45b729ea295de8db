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
/// Copying buyers stops here and goes on at the next step, so that snapshots stay fresh meanwhile.
const COPY_TIME: Duration = Duration::from_millis(200);
/// A voucher that is no longer synced stops counting as out of step after this.
const REMEMBER: Duration = Duration::from_secs(10);

pub(crate) struct Rebuilder {
    ledger: Ledger,
    stock: Stock,
    started: Instant,
    next_turn: u128,
    /// Vouchers whose buyers Redis does not all have, with the cursor that it last reported.
    incomplete: BTreeMap<VoucherId, (Quota, i64)>,
    out_of_step: HashMap<VoucherId, Instant>,
}

impl Rebuilder {
    pub(crate) fn new(ledger: Ledger, stock: Stock) -> Self {
        let (incomplete, out_of_step) = Default::default();
        Self { ledger, stock, started: Instant::now(), next_turn: 0, incomplete, out_of_step }
    }

    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        // Turns follow the clock, so a slow step delays the quiet vouchers but skips none.
        let due = self.started.elapsed().as_millis() / PAUSE.as_millis();
        let turn = self.next_turn.max(due.saturating_sub(TURNS as u128));
        self.next_turn = turn + 1;
        let quotas = self.ledger.live_quotas(RECENT, (turn % TURNS as u128) as i32, TURNS).await?;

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
        if turn >= due {
            self.copy_buyers().await?;
        }
        let next = self.started + PAUSE * self.next_turn as u32;
        failure
            .map_or(Ok(next.saturating_duration_since(Instant::now())), |error| Err(error.into()))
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

    /// Copies a page of each incomplete voucher in turn, so that a huge one starves no other.
    async fn copy_buyers(&mut self) -> Result<(), Error> {
        let deadline = Instant::now() + COPY_TIME;
        while !self.incomplete.is_empty() {
            for voucher in self.incomplete.keys().cloned().collect::<Vec<_>>() {
                if Instant::now() > deadline {
                    return Ok(());
                }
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
            }
        }
        Ok(())
    }
}
