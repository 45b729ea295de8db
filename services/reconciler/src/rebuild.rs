//! Keeps Redis's copies current and complete, for the vouchers that are awake.
//!
//! Redis trusts a snapshot for 5 s after a sync has confirmed it. Vouchers that changed lately are
//! synced at every step, and the quiet ones take turns, so that each is confirmed every 3 s.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use seckill_domain::{Quota, VoucherId, deadlines};
use seckill_ledger::Ledger;
use seckill_stock::{MAX_SYNCED_BUYERS, Stock, Synced, Update};

use crate::{
    Error,
    mend::{self, Mender},
};

const PAUSE: Duration = Duration::from_millis(250);
/// One round of turns takes as long as a snapshot may go unconfirmed.
const TURNS: i32 = (deadlines::SNAPSHOT_REFRESH.as_millis() / PAUSE.as_millis()) as i32;
const RECENT: Duration = deadlines::SNAPSHOT_REFRESH;
/// A voucher that has missed two rounds is asleep. Its buyers are copied when a buyer wakes it.
const FORGET_AFTER: Duration = deadlines::SNAPSHOT_REFRESH.saturating_mul(2);
const SYNCS_AT_ONCE: usize = 256;

pub(crate) struct Rebuilder {
    ledger: Ledger,
    stock: Stock,
    turn: i32,
    next_due: Instant,
    incomplete: BTreeMap<VoucherId, Incomplete>,
    mender: Mender,
}

/// A voucher whose buyers Redis does not all have.
struct Incomplete {
    quota: Quota,
    /// As Redis last reported it.
    cursor: i64,
    seen_awake: Instant,
}

impl Rebuilder {
    pub(crate) fn new(ledger: Ledger, stock: Stock) -> Self {
        let mender = Mender::new(ledger.clone(), stock.clone());
        Self {
            ledger,
            stock,
            turn: 0,
            next_due: Instant::now(),
            incomplete: BTreeMap::new(),
            mender,
        }
    }

    pub(crate) async fn step(&mut self) -> Result<Duration, Error> {
        // After a slow step the next ones follow at once, up to one round of turns.
        self.turn = (self.turn + 1) % TURNS;
        self.next_due = (self.next_due + PAUSE).max(Instant::now() - RECENT);
        let quotas = self.ledger.live_quotas(RECENT, self.turn, TURNS).await?;

        let (mut doubtful, mut failure) = (HashMap::new(), None);
        for quotas in quotas.chunks(SYNCS_AT_ONCE) {
            let nothing = Update::default();
            let syncs =
                quotas.iter().map(|(voucher, quota)| self.stock.sync(voucher, quota, &nothing));
            for ((voucher, quota), synced) in quotas.iter().zip(join_all(syncs).await) {
                match synced {
                    Ok(copy) => {
                        self.note_missing_buyers(voucher, quota, &copy, Instant::now());
                        if mend::contradicts(&copy, quota) {
                            doubtful.insert(voucher.clone(), copy);
                        }
                    }
                    Err(error) => failure = Some(error),
                }
            }
        }
        for (voucher, quota, copy) in self.mender.mend(doubtful).await? {
            self.note_missing_buyers(&voucher, &quota, &copy, Instant::now());
        }
        self.incomplete.retain(|_, voucher| voucher.seen_awake.elapsed() < FORGET_AFTER);
        self.copy_buyers().await?;
        let pause = self.next_due.saturating_duration_since(Instant::now());
        failure.map_or(Ok(pause), |error| Err(error.into()))
    }

    fn note_missing_buyers(
        &mut self,
        voucher: &VoucherId,
        quota: &Quota,
        copy: &Synced,
        seen_awake: Instant,
    ) {
        // Buyers are not copied to a copy that has to be replaced. It would either refuse them or
        // never become complete.
        if copy.cursor < quota.taken && copy.history == quota.history && copy.buyers <= copy.taken {
            self.incomplete.insert(
                voucher.clone(),
                Incomplete { quota: quota.clone(), cursor: copy.cursor, seen_awake },
            );
        } else {
            self.incomplete.remove(voucher);
        }
    }

    /// Copies a page of each incomplete voucher in turn, so that a huge one starves no other. It
    /// stops when the next step is due, so that snapshots stay fresh, but always copies one page.
    async fn copy_buyers(&mut self) -> Result<(), Error> {
        while !self.incomplete.is_empty() {
            for voucher in self.incomplete.keys().cloned().collect::<Vec<_>>() {
                let Some(Incomplete { quota, cursor, seen_awake }) =
                    self.incomplete.remove(&voucher)
                else {
                    continue;
                };
                let end = quota.taken.min(cursor + MAX_SYNCED_BUYERS as i64);
                let page = self.ledger.known_buyers(&voucher, cursor, end).await?;
                let mut update = Update { covers: Some(cursor..end), ..Update::default() };
                for buyer in &page {
                    update.settle(&buyer.user, buyer.quantity, Some(buyer.attempt));
                }
                let synced = self.stock.sync(&voucher, &quota, &update).await?;
                self.note_missing_buyers(&voucher, &quota, &synced, seen_awake);
                if Instant::now() > self.next_due {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
