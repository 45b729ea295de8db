//! Replaces a copy in Redis that Postgres contradicts, as after a fail-over or a restore.
//!
//! A sync alone cannot tell which side is stale, since it may have come late from the old primary. So
//! the voucher is read afresh behind a barrier, which only the true primary can pass, and the copy is
//! replaced only if it still comes from the history that was seen.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use seckill_domain::{Voucher, VoucherId};
use seckill_ledger::Ledger;
use seckill_stock::{Stock, Synced, Update};
use seckill_telemetry::metrics;

use crate::{Error, loss};

/// A voucher counts as out of step for this long after it was mended, so that an alert sees it.
const REMEMBER: Duration = Duration::from_secs(60);

pub(crate) struct Mender {
    ledger: Ledger,
    stock: Stock,
    out_of_step: HashMap<VoucherId, Instant>,
}

/// Whether `copy` has something that `voucher` does not account for. That is normal for a voucher that
/// was read a moment before, and not for one that was read afterwards.
pub(crate) fn contradicts(copy: &Synced, voucher: &Voucher) -> bool {
    copy.history != voucher.history
        || knows_more(copy, voucher)
        || copy.buyers > voucher.counters.taken
}

fn knows_more(copy: &Synced, voucher: &Voucher) -> bool {
    copy.version > voucher.counters.version
}

impl Mender {
    pub(crate) fn new(ledger: Ledger, stock: Stock) -> Self {
        metrics().redis_copies_replaced(0);
        Self { ledger, stock, out_of_step: HashMap::new() }
    }

    /// Returns the copies that it replaced, which have no buyers yet.
    pub(crate) async fn mend(
        &mut self,
        doubtful: HashMap<VoucherId, Synced>,
    ) -> Result<Vec<(Voucher, Synced)>, Error> {
        let mut replaced = Vec::new();
        let wrong = self.still_contradicted(&doubtful).await?;
        if let Some(voucher) = wrong.first() {
            self.ledger.pass_barrier_for(voucher.history).await?;
            // Postgres can lose only the end of its WAL. So if it has a copy's newest order, it has
            // all the earlier ones too.
            let newest = doubtful.iter().filter_map(|(id, copy)| Some((copy.newest_order?, id)));
            let missing = loss::not_stored(&self.ledger, newest.collect()).await?;
            // Replacing a copy destroys its evidence, so the halt comes first.
            let mut lost = missing.clone();
            lost.retain(|_, id| doubtful[*id].history != voucher.history);
            loss::halt_for_wins(&self.ledger, voucher.history, &lost).await?;
            for voucher in wrong {
                let copy = &doubtful[&voucher.id];
                if knows_more(copy, &voucher)
                    || copy.newest_order.is_some_and(|id| missing.contains_key(&id))
                {
                    tracing::error!(voucher = %voucher.id, "Postgres has lost changes that Redis knew of; replacing the copy");
                    self.out_of_step.insert(voucher.id.clone(), Instant::now());
                }
                let update = Update { replaces: Some(copy.history), ..Update::default() };
                let synced = self.stock.sync(&voucher, &update).await?;
                metrics().redis_copies_replaced(1);
                replaced.push((voucher, synced));
            }
        }
        self.out_of_step.retain(|_, seen| seen.elapsed() < REMEMBER);
        metrics().redis_out_of_step(self.out_of_step.len());
        Ok(replaced)
    }

    async fn still_contradicted(
        &self,
        doubtful: &HashMap<VoucherId, Synced>,
    ) -> Result<Vec<Voucher>, Error> {
        if doubtful.is_empty() {
            return Ok(Vec::new());
        }
        let ids: Vec<VoucherId> = doubtful.keys().cloned().collect();
        let fresh = self.ledger.vouchers(&ids).await?.into_iter();
        Ok(fresh.filter(|voucher| contradicts(&doubtful[&voucher.id], voucher)).collect())
    }
}
