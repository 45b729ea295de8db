//! A short cache of vouchers, for the crowd that polls and for turning away ids that do not exist.
//!
//! Misses share one paced query, so neither pollers nor a flood of made-up ids can make Postgres
//! busy. Only vouchers that exist are kept: a flood grows nothing, and a new voucher is found at once.

use std::{
    collections::HashMap,
    sync::Arc,
    time::{Duration, Instant},
};

use moka::sync::Cache;
use seckill_domain::{Voucher, VoucherId};
use seckill_ledger::Ledger;
use seckill_telemetry::{Health, Monitor, Need};
use tokio::task::JoinSet;

use crate::{
    lookup::{self, Asks, Lookup},
    problem::Code,
};

const FRESH: Duration = Duration::from_millis(250);
const QUERY_GAP: Duration = Duration::from_millis(20);
const MAX_VOUCHERS: u64 = 20_000;
const PAGE_QUERIES_AT_ONCE: usize = 2;
const MAX_PAGES: u64 = 32;

struct Entry {
    voucher: Voucher,
    read_at: Instant,
}

type Entries = Cache<VoucherId, Arc<Entry>>;

pub(crate) struct Catalog {
    entries: Entries,
    misses: Lookup<VoucherId, Arc<Entry>>,
    ledger: Ledger,
    pages: Cache<(Option<VoucherId>, usize), Arc<Vec<Voucher>>>,
    page_queries: tokio::sync::Semaphore,
}

impl Catalog {
    pub(crate) fn start(ledger: &Ledger, health: &Health, workers: &mut JoinSet<()>) -> Self {
        let (entries, (misses, asks)) = (Cache::new(MAX_VOUCHERS), lookup::channel());
        let monitor = health.monitor("api", "read_vouchers", Need::Optional);
        workers.spawn(load(asks, entries.clone(), ledger.with_own_pool(1), monitor));
        Self {
            entries,
            misses,
            ledger: ledger.clone(),
            pages: Cache::builder().max_capacity(MAX_PAGES).time_to_live(FRESH).build(),
            page_queries: tokio::sync::Semaphore::new(PAGE_QUERIES_AT_ONCE),
        }
    }

    /// Vouchers are never deleted, so an entry of any age proves that one exists.
    pub(crate) async fn require(&self, id: &VoucherId) -> Result<(), Code> {
        if self.entries.contains_key(id) { Ok(()) } else { self.get(id).await.map(drop) }
    }

    pub(crate) async fn get(&self, id: &VoucherId) -> Result<Voucher, Code> {
        let entry = match fresh(&self.entries, id) {
            Some(entry) => entry,
            None => self.misses.get(id.clone()).await?.ok_or(Code::VoucherNotFound)?,
        };
        // The counts may lag, but a countdown to the start must not.
        Ok(entry.voucher.clone().at(entry.voucher.server_time + entry.read_at.elapsed()))
    }

    /// A page of the list, which anyone may poll too.
    pub(crate) async fn page(
        &self,
        after: Option<VoucherId>,
        limit: usize,
    ) -> Result<Arc<Vec<Voucher>>, Code> {
        let key = (after, limit);
        if let Some(page) = self.pages.get(&key) {
            return Ok(page);
        }
        let turn = tokio::time::timeout(Duration::from_secs(3), self.page_queries.acquire()).await;
        let _turn = turn.map_err(|_| Code::Busy)?;
        if let Some(page) = self.pages.get(&key) {
            return Ok(page);
        }
        let page = self.ledger.voucher_page(key.0.as_ref(), limit).await;
        let page = Arc::new(page.map_err(|error| crate::problem::Problem::from(error).code)?);
        self.pages.insert(key, Arc::clone(&page));
        Ok(page)
    }

    /// Takes in a voucher that this process has just written, so that its author reads it back.
    pub(crate) fn remember(&self, voucher: &Voucher) {
        store(&self.entries, voucher.clone(), Instant::now());
        self.pages.invalidate_all();
    }
}

fn fresh(entries: &Entries, id: &VoucherId) -> Option<Arc<Entry>> {
    entries.get(id).filter(|entry| entry.read_at.elapsed() < FRESH)
}

fn store(entries: &Entries, voucher: Voucher, read_at: Instant) -> Arc<Entry> {
    let entry = entries.entry(voucher.id.clone());
    entry
        .or_insert_with_if(|| Arc::new(Entry { voucher, read_at }), |old| old.read_at < read_at)
        .into_value()
}

async fn load(
    mut asks: Asks<VoucherId, Arc<Entry>>,
    entries: Entries,
    ledger: Ledger,
    monitor: Monitor,
) {
    while let Some(mut ids) = asks.next().await {
        // Most of those who asked during the last query were after what it has just brought.
        let mut found = HashMap::new();
        ids.retain(|id| fresh(&entries, id).map(|entry| found.insert(id.clone(), entry)).is_none());
        if ids.is_empty() {
            asks.answer(Ok(found));
            continue;
        }
        let began = Instant::now();
        let read = monitor.step(ledger.vouchers(&ids)).await.map_err(|error| Code::from(&error));
        asks.answer(read.map(|vouchers| {
            found.extend(
                vouchers
                    .into_iter()
                    .map(|voucher| (voucher.id.clone(), store(&entries, voucher, began))),
            );
            found
        }));
        tokio::time::sleep_until((began + QUERY_GAP).into()).await;
    }
}
