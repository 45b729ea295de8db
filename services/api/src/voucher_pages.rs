//! Pages of the list of vouchers, which anyone may poll. All who ask for a page share one query, and one
//! copy of its JSON.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use axum::body::Bytes;
use moka::{Expiry, future::Cache};
use seckill_ledger::{Ledger, VoucherPage, VoucherSearch};
use tokio::sync::Semaphore;

use crate::{
    capacity, catalog,
    problem::{Code, Problem},
};

const FRESH_WITHOUT_TOKEN: Duration = Duration::from_secs(1);
const QUERIES_AT_ONCE: usize = 2;
const QUEUE_LIMIT: Duration = Duration::from_secs(3);
const MOST_BYTES: u64 = 16 << 20;
/// What a page takes beside its JSON.
const ENTRY_BYTES: usize = 1_024;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Wanted {
    pub search: VoucherSearch,
    pub limit: usize,
    pub has_token: bool,
}

struct Freshness;

impl Expiry<Wanted, Bytes> for Freshness {
    fn expire_after_create(&self, wanted: &Wanted, _: &Bytes, _: Instant) -> Option<Duration> {
        Some(if wanted.has_token { catalog::FRESH } else { FRESH_WITHOUT_TOKEN })
    }

    /// A page that has expired is replaced in place.
    fn expire_after_update(
        &self,
        wanted: &Wanted,
        json: &Bytes,
        at: Instant,
        _: Option<Duration>,
    ) -> Option<Duration> {
        self.expire_after_create(wanted, json, at)
    }
}

pub(crate) struct VoucherPages {
    ledger: Ledger,
    pages: Cache<Wanted, Bytes>,
    public_queries: Arc<Semaphore>,
    admins_queries: Arc<Semaphore>,
}

impl VoucherPages {
    pub(crate) fn new(ledger: Ledger) -> Self {
        let weight = |_: &Wanted, json: &Bytes| (json.len() + ENTRY_BYTES) as u32;
        let pages = Cache::builder().max_capacity(MOST_BYTES).weigher(weight);
        Self {
            ledger,
            pages: pages.expire_after(Freshness).build(),
            public_queries: Arc::new(Semaphore::new(QUERIES_AT_ONCE)),
            admins_queries: Arc::new(Semaphore::new(1)),
        }
    }

    pub(crate) async fn get(
        &self,
        wanted: Wanted,
        to_json: fn(&VoucherSearch, VoucherPage) -> Vec<u8>,
    ) -> Result<Bytes, Problem> {
        if let Some(page) = self.pages.get(&wanted).await {
            return Ok(page);
        }
        let (queries, _leave) = match wanted.search.with_unlisted {
            true => (Arc::clone(&self.admins_queries), None),
            false => (Arc::clone(&self.public_queries), Some(capacity::page_wait()?)),
        };
        let (ledger, Wanted { search, limit, .. }) = (self.ledger.clone(), wanted.clone());
        let read = async move {
            let turn = tokio::time::timeout(QUEUE_LIMIT, queries.acquire()).await;
            let _turn = turn.map_err(|_| Code::Busy)?;
            let page = ledger.search_vouchers(&search, limit).await?;
            Ok(Bytes::from(to_json(&search, page).into_boxed_slice()))
        };
        // Everyone who asks for this page waits for the first caller's query. It runs in a task of
        // its own, because it would otherwise start again whenever that caller hangs up.
        let pages = self.pages.clone();
        let shared = tokio::spawn(async move {
            let page = pages.try_get_with(wanted, read).await;
            // The cache would otherwise apply its limit only after many more large pages.
            pages.run_pending_tasks().await;
            page
        });
        shared.await.map_err(|_| Code::Internal)?.map_err(Arc::unwrap_or_clone)
    }

    pub(crate) fn forget(&self) {
        self.pages.invalidate_all();
    }
}
