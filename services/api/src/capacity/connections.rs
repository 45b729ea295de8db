//! The places for connections, and who gives one up when they are all taken.
//!
//! While a new connection waits for a place, each answer ends its connection, and those that have waited
//! longest for their clients are closed. It makes no difference whether such a client is idle, sends
//! slowly or reads slowly.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use seckill_telemetry::{Shed, metrics};
use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};

/// A client that has kept the api waiting for less is probably in the middle of a request.
const STALL: Duration = Duration::from_secs(1);
const PROGRESS_BYTES: usize = 64 << 10;
/// A sweep looks at every connection, so it frees a part of the places at once.
const SWEEP_PAUSE: Duration = Duration::from_millis(25);
const SWEPT_PART: usize = 16;

pub(crate) struct Connection {
    /// `None` while the api works on a request.
    waits_since: Mutex<Option<Instant>>,
    /// No byte of the next request has come yet.
    is_between_requests: AtomicBool,
    written: AtomicUsize,
    asked_to_close: Notify,
}

impl Connection {
    pub(crate) fn note_answer(&self) {
        self.is_between_requests.store(true, Relaxed);
        self.wait_for_client();
    }

    /// A request has its own time to arrive, however long the connection was idle before it.
    pub(crate) fn note_read(&self, bytes: &[u8]) {
        if !bytes.is_empty() && self.is_between_requests.swap(false, Relaxed) {
            self.note_progress();
        }
    }

    /// A client that keeps taking a large answer has not stalled.
    pub(crate) fn note_written(&self, bytes: &[u8]) {
        let before = self.written.fetch_add(bytes.len(), Relaxed);
        if before % PROGRESS_BYTES + bytes.len() >= PROGRESS_BYTES {
            self.note_progress();
        }
    }

    fn note_progress(&self) {
        if let Some(since) = &mut *self.waits_since.lock() {
            *since = Instant::now();
        }
    }

    pub(super) fn work(&self) {
        *self.waits_since.lock() = None;
    }

    pub(super) fn wait_for_client(&self) {
        *self.waits_since.lock() = Some(Instant::now());
    }

    pub(super) fn stalled_since(&self) -> Option<Instant> {
        self.waits_since.lock().filter(|since| since.elapsed() >= STALL)
    }

    pub(super) fn ask_to_close(&self) {
        self.asked_to_close.notify_one();
    }

    /// Ends when the connection is to be closed. One whose request has arrived meanwhile stays.
    pub(crate) async fn evicted(&self) {
        loop {
            self.asked_to_close.notified().await;
            if self.stalled_since().is_some() {
                return metrics().shed(Shed::Connection, 1);
            }
        }
    }

    /// Tells it from every other that exists.
    pub(super) fn key(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

pub(crate) struct Places {
    most: usize,
    free: Arc<Semaphore>,
    open: Mutex<HashMap<usize, Arc<Connection>>>,
    is_crowded: AtomicBool,
    next_sweep: Mutex<Instant>,
}

/// Dropping it frees the place.
pub(crate) struct Place {
    pub connection: Arc<Connection>,
    places: Arc<Places>,
    _permit: OwnedSemaphorePermit,
}

impl Places {
    pub(super) fn new(most: usize) -> Arc<Self> {
        Arc::new(Self {
            most,
            free: Arc::new(Semaphore::new(most)),
            open: Mutex::default(),
            is_crowded: false.into(),
            next_sweep: Mutex::new(Instant::now()),
        })
    }

    /// Gets a place for a connection that has just been accepted. Only one task may call this.
    pub(crate) async fn take(self: &Arc<Self>) -> Place {
        let permit = match Arc::clone(&self.free).try_acquire_owned() {
            Ok(permit) => permit,
            Err(_) => self.make_room().await,
        };
        let connection = Arc::new(Connection {
            waits_since: Mutex::new(Some(Instant::now())),
            is_between_requests: true.into(),
            written: 0.into(),
            asked_to_close: Notify::new(),
        });
        self.open.lock().insert(connection.key(), Arc::clone(&connection));
        Place { connection, places: Arc::clone(self), _permit: permit }
    }

    async fn make_room(&self) -> OwnedSemaphorePermit {
        self.is_crowded.store(true, Relaxed);
        let mut freed = pin!(Arc::clone(&self.free).acquire_owned());
        loop {
            self.sweep();
            if let Ok(permit) = tokio::time::timeout(SWEEP_PAUSE, &mut freed).await {
                self.is_crowded.store(false, Relaxed);
                return permit.expect("the semaphore is never closed");
            }
        }
    }

    fn sweep(&self) {
        let (mut next_sweep, now) = (self.next_sweep.lock(), Instant::now());
        if now < *next_sweep {
            return;
        }
        *next_sweep = now + SWEEP_PAUSE;
        let open = self.open.lock();
        let mut stalled: Vec<_> =
            open.values().filter_map(|it| Some((it.stalled_since()?, it))).collect();
        stalled.sort_unstable_by_key(|(since, _)| *since);
        for (_, connection) in stalled.into_iter().take(self.most.div_ceil(SWEPT_PART)) {
            connection.ask_to_close();
        }
    }

    /// Whether a new connection is waiting for a place.
    pub(crate) fn is_crowded(&self) -> bool {
        self.is_crowded.load(Relaxed)
    }

    pub(crate) fn taken(&self) -> usize {
        self.open.lock().len()
    }

    pub(crate) async fn all_free(&self) {
        drop(self.free.acquire_many(self.most as u32).await);
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.places.open.lock().remove(&self.connection.key());
    }
}
