//! Keeps Redis's copies current and complete, for the vouchers that are awake.
//!
//! Redis trusts a snapshot for 5 s after a sync has confirmed it. Vouchers that changed lately are
//! synced at every step, and the quiet ones take turns, so that each is confirmed every 3 s.

use std::{
    collections::{BTreeMap, HashMap},
    time::{Duration, Instant},
};

use futures_util::future::join_all;
use seckill_domain::{Voucher, VoucherId, deadlines};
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
    voucher: Voucher,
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
        let awake = self.ledger.awake_vouchers(RECENT, self.turn, TURNS).await?;

        let (mut doubtful, mut failure) = (HashMap::new(), None);
        for vouchers in awake.chunks(SYNCS_AT_ONCE) {
            let nothing = Update::default();
            let syncs = vouchers.iter().map(|voucher| self.stock.sync(voucher, &nothing));
            for (voucher, synced) in vouchers.iter().zip(join_all(syncs).await) {
                match synced {
                    Ok(copy) => {
                        self.note_missing_buyers(voucher, &copy, Instant::now());
                        if mend::contradicts(&copy, voucher) {
                            doubtful.insert(voucher.id.clone(), copy);
                        }
                    }
                    Err(error) => failure = Some(error),
                }
            }
        }
        for (voucher, copy) in self.mender.mend(doubtful).await? {
            self.note_missing_buyers(&voucher, &copy, Instant::now());
        }
        self.incomplete.retain(|_, voucher| voucher.seen_awake.elapsed() < FORGET_AFTER);
        self.copy_buyers().await?;
        let pause = self.next_due.saturating_duration_since(Instant::now());
        failure.map_or(Ok(pause), |error| Err(error.into()))
    }

    fn note_missing_buyers(&mut self, voucher: &Voucher, copy: &Synced, seen_awake: Instant) {
        // Buyers are not copied to a copy that has to be replaced. It would either refuse them or
        // never become complete.
        if copy.cursor < voucher.counters.taken
            && copy.history == voucher.history
            && copy.buyers <= copy.taken
        {
            self.incomplete.insert(
                voucher.id.clone(),
                Incomplete { voucher: voucher.clone(), cursor: copy.cursor, seen_awake },
            );
        } else {
            self.incomplete.remove(&voucher.id);
        }
    }

    /// Copies a page of each incomplete voucher in turn, so that a huge one starves no other. It
    /// stops when the next step is due, so that snapshots stay fresh, but always copies one page.
    async fn copy_buyers(&mut self) -> Result<(), Error> {
        while !self.incomplete.is_empty() {
            for id in self.incomplete.keys().cloned().collect::<Vec<_>>() {
                let Some(Incomplete { voucher, cursor, seen_awake }) = self.incomplete.remove(&id)
                else {
                    continue;
                };
                let end = voucher.counters.taken.min(cursor + MAX_SYNCED_BUYERS as i64);
                let page = self.ledger.buyers(&id, cursor, end).await?;
                let mut update = Update { covers: Some(cursor..end), ..Update::default() };
                for buyer in &page {
                    update.settle(&buyer.user, buyer.quantity, Some(buyer.attempt));
                }
                let synced = self.stock.sync(&voucher, &update).await?;
                self.note_missing_buyers(&voucher, &synced, seen_awake);
                if Instant::now() > self.next_due {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
