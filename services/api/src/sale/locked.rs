//! Buyers whose voucher someone keeps locked. They wait here, so that the rest of the lane goes on.

use std::{
    collections::HashSet,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use seckill_domain::VoucherId;
use tokio::time::Instant;

use super::Waiter;

const RETRY_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct LockedOut {
    vouchers: HashSet<VoucherId>,
    /// In arrival order.
    waiters: Vec<Waiter>,
    retry_at: Option<Instant>,
    capacity: usize,
    /// The buyers who wait like this in all lanes, for the gauge of the writer's queue.
    depth: Arc<AtomicUsize>,
}

impl LockedOut {
    pub(super) fn new(capacity: usize, depth: Arc<AtomicUsize>) -> Self {
        Self { vouchers: HashSet::new(), waiters: Vec::new(), retry_at: None, capacity, depth }
    }

    pub(super) fn note_locked(&mut self, vouchers: Vec<VoucherId>) {
        self.vouchers.extend(vouchers);
        self.retry_at.get_or_insert_with(|| Instant::now() + RETRY_PAUSE);
    }

    /// Takes the buyers of locked vouchers out of `batch`. Returns those that it has no room for.
    pub(super) fn set_aside(&mut self, batch: &mut Vec<Waiter>) -> Vec<Waiter> {
        let mut locked =
            batch.extract_if(.., |waiter| self.vouchers.contains(&waiter.buyer.voucher));
        let before = self.waiters.len();
        self.waiters.extend(locked.by_ref().take(self.capacity - before));
        self.depth.fetch_add(self.waiters.len() - before, Relaxed);
        locked.collect()
    }

    pub(super) fn retry_at(&self) -> Option<Instant> {
        self.retry_at
    }

    /// Everyone who waits, if it is time to try their vouchers again.
    pub(super) fn take_if_due(&mut self) -> Vec<Waiter> {
        if self.retry_at.take_if(|at| *at <= Instant::now()).is_none() {
            return Vec::new();
        }
        self.vouchers.clear();
        self.depth.fetch_sub(self.waiters.len(), Relaxed);
        std::mem::take(&mut self.waiters)
    }
}
