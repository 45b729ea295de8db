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

use moka::{Expiry, future, sync};
use seckill_domain::{Voucher, VoucherId, line::LineKind};
use seckill_ledger::{Ledger, VoucherSearch};
use seckill_telemetry::{Health, Monitor, Need};
use tokio::{sync::Semaphore, task::JoinSet};

use crate::{
    lookup::{self, Asks, Lookup},
    problem::Code,
    request,
};

const FRESH: Duration = Duration::from_millis(250);
const QUERY_GAP: Duration = Duration::from_millis(20);
const MAX_VOUCHERS: u64 = 20_000;
const PAGE_QUERIES_AT_ONCE: usize = 2;
const PAGE_QUEUE_LIMIT: Duration = Duration::from_secs(3);
const MAX_PAGES: u64 = 32;

struct Entry {
    voucher: Voucher,
    read_at: Instant,
}

/// Counts an entry's age from the start of its query, so that a slow query does not extend its
/// life.
struct SinceRead;

impl Expiry<VoucherId, Arc<Entry>> for SinceRead {
    fn expire_after_create(
        &self,
        _: &VoucherId,
        entry: &Arc<Entry>,
        now: Instant,
    ) -> Option<Duration> {
        Some((entry.read_at + FRESH).saturating_duration_since(now))
    }

    fn expire_after_update(
        &self,
        id: &VoucherId,
        entry: &Arc<Entry>,
        now: Instant,
        _: Option<Duration>,
    ) -> Option<Duration> {
        self.expire_after_create(id, entry, now)
    }
}

#[derive(Clone)]
struct Vouchers {
    fresh: sync::Cache<VoucherId, Arc<Entry>>,
    /// These do not expire. A purchase finds out if one has been deleted since.
    existing: sync::Cache<VoucherId, ()>,
}

impl Vouchers {
    /// Keeps whichever was read later: a query may end after a write that began later.
    fn store(&self, voucher: Voucher, read_at: Instant) -> Arc<Entry> {
        self.existing.get_with_by_ref(&voucher.id, || ());
        let entry = self.fresh.entry(voucher.id.clone());
        entry
            .or_insert_with_if(|| Arc::new(Entry { voucher, read_at }), |old| old.read_at < read_at)
            .into_value()
    }
}

pub(crate) struct Catalog {
    vouchers: Vouchers,
    /// The cache alone would share a query only among requests for the same id. This shares one
    /// query among the requests for all ids.
    misses: Lookup<VoucherId, Arc<Entry>>,
    ledger: Ledger,
    pages: future::Cache<(VoucherSearch, usize), Arc<Vec<Voucher>>>,
    page_queries: Arc<Semaphore>,
    monitor: Monitor,
}

impl Catalog {
    pub(crate) fn start(ledger: &Ledger, health: &Health, workers: &mut JoinSet<()>) -> Self {
        let vouchers = Vouchers {
            fresh: sync::Cache::builder()
                .max_capacity(MAX_VOUCHERS)
                .expire_after(SinceRead)
                .build(),
            existing: sync::Cache::new(MAX_VOUCHERS),
        };
        let (misses, asks) = lookup::channel();
        let monitor = health.monitor("api", "read_vouchers", Need::Optional);
        workers.spawn(load(asks, vouchers.clone(), ledger.with_own_pool(1), monitor.clone()));
        Self {
            vouchers,
            misses,
            ledger: ledger.clone(),
            pages: future::Cache::builder().max_capacity(MAX_PAGES).time_to_live(FRESH).build(),
            page_queries: Arc::new(Semaphore::new(PAGE_QUERIES_AT_ONCE)),
            monitor,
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
        let entry = match self.vouchers.fresh.get(id) {
            Some(entry) => entry,
            None => self.misses.get(id.clone()).await?.ok_or(Code::VoucherNotFound)?,
        };
        // The counts may lag, but a countdown to the start must not.
        Ok(entry.voucher.clone().at(entry.voucher.server_time + entry.read_at.elapsed()))
    }

    /// The voucher's line, to be named in a refusal. It gives the default if the voucher cannot be
    /// read, because the refusal is still right without it.
    pub(crate) async fn line_of(&self, id: &VoucherId) -> LineKind {
        self.get(id).await.map(|voucher| voucher.line.kind).unwrap_or_default()
    }

    /// A page of the list, which anyone may poll too.
    pub(crate) async fn page(
        &self,
        search: VoucherSearch,
        limit: usize,
    ) -> Result<Arc<Vec<Voucher>>, Code> {
        let key = (search.clone(), limit);
        if let Some(page) = self.pages.get(&key).await {
            return Ok(page);
        }
        let (ledger, queries) = (self.ledger.clone(), Arc::clone(&self.page_queries));
        let (monitor, trace) = (self.monitor.clone(), request::trace());
        let read = async move {
            let turn = tokio::time::timeout(PAGE_QUEUE_LIMIT, queries.acquire()).await;
            let _turn = turn.map_err(|_| Code::Busy)?;
            let page = ledger.search_vouchers(&search, limit).await;
            monitor.record(Some(&trace), &page);
            page.map(Arc::new).map_err(|error| Code::from(&error))
        };
        // Everyone who asks for this page waits for the first caller's query. It runs in a task of
        // its own, because it would otherwise start again whenever that caller hangs up.
        let pages = self.pages.clone();
        let shared = tokio::spawn(async move { pages.try_get_with(key, read).await });
        shared.await.map_err(|_| Code::Internal)?.map_err(|code| *code)
    }

    /// Takes in a voucher that this process has just written, so that its author reads it back.
    pub(crate) fn remember(&self, voucher: &Voucher) {
        self.vouchers.store(voucher.clone(), Instant::now());
        self.pages.invalidate_all();
    }

    /// Drops a voucher that has been deleted.
    pub(crate) fn forget(&self, id: &VoucherId) {
        self.vouchers.existing.invalidate(id);
        self.vouchers.fresh.invalidate(id);
        self.pages.invalidate_all();
    }
}

async fn load(
    mut asks: Asks<VoucherId, Arc<Entry>>,
    cache: Vouchers,
    ledger: Ledger,
    monitor: Monitor,
) {
    while let Some(mut ids) = asks.next().await {
        // Most requests that came during the last query want a voucher that it has just cached.
        let mut found = HashMap::new();
        ids.retain(|id| cache.fresh.get(id).map(|entry| found.insert(id.clone(), entry)).is_none());
        if ids.is_empty() {
            asks.answer(Ok(found));
            continue;
        }
        let began = Instant::now();
        let read =
            monitor.step(None, ledger.vouchers(&ids)).await.map_err(|error| Code::from(&error));
        asks.answer(read.map(|vouchers| {
            found.extend(
                vouchers
                    .into_iter()
                    .map(|voucher| (voucher.id.clone(), cache.store(voucher, began))),
            );
            found
        }));
        tokio::time::sleep_until((began + QUERY_GAP).into()).await;
    }
}
