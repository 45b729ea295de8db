//! Claims whose voucher someone keeps locked. They wait here, so that their partitions go on.
//!
//! Their offsets are stored meanwhile. If one is dropped here, or the process ends, its reservation is
//! still in Postgres, and the reconciler sends it again.

use std::{
    collections::HashMap,
    time::{Duration, Instant},
};

use seckill_domain::{Claim, VoucherId};
use seckill_ledger::{Confirmation, Ledger};
use seckill_telemetry::{Monitor, metrics};

use crate::{BATCH_MESSAGES, claims::fault};

pub(crate) const RETRY_PAUSE: Duration = Duration::from_millis(100);
const MOST_CLAIMS: usize = 100_000;

pub(crate) struct Deferred {
    claims: HashMap<VoucherId, Vec<Claim>>,
    count: usize,
    tried_at: Instant,
    monitor: Monitor,
}

impl Deferred {
    pub(crate) fn new(monitor: Monitor) -> Self {
        Self { claims: HashMap::new(), count: 0, tried_at: Instant::now(), monitor }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.claims.is_empty()
    }

    pub(crate) fn note_locked(&mut self, vouchers: Vec<VoucherId>) {
        for voucher in vouchers {
            self.claims.entry(voucher).or_default();
        }
    }

    /// Takes the claim if its voucher is locked, and says whether it is.
    pub(crate) fn take(&mut self, claim: &Claim) -> bool {
        let Some(waiting) = self.claims.get_mut(&claim.voucher) else { return false };
        if self.count < MOST_CLAIMS {
            waiting.push(claim.clone());
            self.count += 1;
        }
        true
    }

    /// Confirms the claims of each voucher that is free again, if it is time for another try.
    pub(crate) async fn retry(&mut self, ledger: &Ledger) {
        if self.is_empty() || self.tried_at.elapsed() < RETRY_PAUSE {
            return;
        }
        let mut result = Ok(());
        for waiting in self.claims.values_mut() {
            result = result.and(confirm(ledger, waiting).await);
        }
        self.monitor.record(None, &result);
        self.claims.retain(|_, waiting| !waiting.is_empty());
        self.count = self.claims.values().map(Vec::len).sum();
        self.tried_at = Instant::now();
    }
}

async fn confirm(ledger: &Ledger, waiting: &mut Vec<Claim>) -> Result<(), seckill_ledger::Error> {
    // One claim is enough to find out whether the lock is still held.
    let mut most = 1;
    while !waiting.is_empty() {
        let outcomes = ledger.confirm(&waiting[..most.min(waiting.len())]).await?;
        for (claim, outcome) in waiting.drain(..outcomes.len()).zip(outcomes) {
            if let Confirmation::Confirmed { waited } = outcome {
                metrics().confirmed(&claim.voucher, waited.as_secs_f64());
            } else if let Some(fault) = fault(&outcome) {
                // The message is gone by now. A real reservation is resent, and becomes a dead letter then.
                tracing::warn!(order = %claim.order, detail = fault.detail, "refused a deferred message");
            }
        }
        most = BATCH_MESSAGES;
    }
    Ok(())
}
