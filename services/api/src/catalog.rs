//! A short-lived cache of vouchers, for the crowd that polls and for refusing ids that do not
//! exist.
//!
//! All misses share one query, which runs at a limited rate. So neither polling nor a flood of
//! made-up ids can make Postgres busy. Only vouchers that exist are kept, so such a flood takes no
//! memory, and a new voucher is found at once.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use moka::sync;
use seckill_domain::{Voucher, VoucherId, line::LineKind};
use seckill_ledger::{Error, Ledger};
use seckill_telemetry::metrics;

use crate::{lookup::Lookup, problem::Code, voucher_pages::VoucherPages, workers::Workers};

pub(crate) const FRESH: Duration = Duration::from_millis(250);
const QUERY_GAP: Duration = Duration::from_millis(20);
const MAX_VOUCHERS: u64 = 20_000;

struct Entry {
    voucher: Voucher,
    /// When the query began, and when it was answered. Postgres read its clock between the two.
    asked_at: Instant,
    answered_at: Instant,
}

#[derive(Clone)]
struct Vouchers {
    fresh: sync::Cache<VoucherId, Arc<Entry>>,
    /// These do not expire. A purchase finds out if one has been deleted since.
    existing: sync::Cache<VoucherId, ()>,
}

impl Vouchers {
    /// An entry's age counts from the start of its query, so a slow query does not extend its life.
    fn get(&self, id: &VoucherId) -> Option<Arc<Entry>> {
        self.fresh.get(id).filter(|entry| entry.asked_at.elapsed() < FRESH)
    }

    async fn load(
        self,
        ledger: Ledger,
        mut ids: Vec<VoucherId>,
    ) -> Result<HashMap<VoucherId, Arc<Entry>>, Error> {
        // Most requests that came during the last query want a voucher that it has just cached.
        let (mut found, began) = (HashMap::new(), Instant::now());
        ids.retain(|id| self.get(id).map(|entry| found.insert(id.clone(), entry)).is_none());
        if !ids.is_empty() {
            for voucher in ledger.vouchers(&ids).await? {
                found.insert(voucher.id.clone(), self.store(voucher, began));
            }
        }
        Ok(found)
    }

    /// Keeps whichever was read later: a query may end after a write that began later.
    fn store(&self, voucher: Voucher, asked_at: Instant) -> Arc<Entry> {
        self.existing.get_with_by_ref(&voucher.id, || metrics().expect_sale(&voucher.id));
        let entry = self.fresh.entry(voucher.id.clone());
        let new = || Arc::new(Entry { voucher, asked_at, answered_at: Instant::now() });
        entry.or_insert_with_if(new, |old| old.asked_at < asked_at).into_value()
    }
}

pub(crate) struct Catalog {
    vouchers: Vouchers,
    /// The cache alone would share a query only among requests for the same id. This shares one
    /// query among the requests for all ids.
    misses: Lookup<VoucherId, Arc<Entry>>,
    pub pages: VoucherPages,
}

impl Catalog {
    pub(crate) fn start(ledger: &Ledger, for_misses: Ledger, workers: &mut Workers) -> Self {
        let vouchers = Vouchers {
            fresh: sync::Cache::builder().max_capacity(MAX_VOUCHERS).time_to_live(FRESH).build(),
            existing: sync::Cache::new(MAX_VOUCHERS),
        };
        let cache = vouchers.clone();
        let load = move |ledger, ids| cache.clone().load(ledger, ids);
        Self {
            vouchers,
            misses: Lookup::start(workers, "read_vouchers", for_misses, QUERY_GAP, load),
            pages: VoucherPages::new(ledger.clone()),
        }
    }

    /// Fails unless the voucher exists.
    pub(crate) async fn require(&self, id: &VoucherId) -> Result<(), Code> {
        if self.vouchers.existing.contains_key(id) {
            Ok(())
        } else {
            Box::pin(self.get(id)).await.map(drop)
        }
    }

    pub(crate) async fn get(&self, id: &VoucherId) -> Result<Voucher, Code> {
        let entry = match self.vouchers.get(id) {
            Some(entry) => entry,
            None => self.misses.get(id.clone()).await?.ok_or(Code::VoucherNotFound)?,
        };
        // The counts may lag, but a countdown to the start must not. Nor may it run ahead of Postgres's
        // clock, or a page would show a sale as open while purchases still hear `not_started`.
        let server_time = entry.voucher.server_time + entry.answered_at.elapsed();
        Ok(Voucher { server_time, ..entry.voucher.clone() })
    }

    /// The voucher's line, to be named in a refusal. It gives the default if the voucher cannot be
    /// read, because the refusal is still right without it.
    pub(crate) async fn line_of(&self, id: &VoucherId) -> LineKind {
        self.get(id).await.map(|voucher| voucher.terms.line).unwrap_or_default()
    }

    /// Takes in a voucher that this process has just written, so that its author reads it back.
    pub(crate) fn remember(&self, voucher: &Voucher) {
        self.vouchers.store(voucher.clone(), Instant::now());
        self.pages.forget();
    }

    /// For a change that affects every voucher.
    pub(crate) fn forget_states(&self) {
        self.vouchers.fresh.invalidate_all();
        self.pages.forget();
    }

    /// Drops a voucher that has been deleted.
    pub(crate) fn forget(&self, id: &VoucherId) {
        self.vouchers.existing.invalidate(id);
        self.vouchers.fresh.invalidate(id);
        self.pages.forget();
    }
}
