//! Limits how fast a till can try wrong codes, in this process. Right codes cost it nothing.

use std::{num::NonZeroU32, sync::Arc, time::Duration};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use moka::sync::Cache;
use seckill_domain::UserId;

const BURST: NonZeroU32 = NonZeroU32::new(30).expect("it is not 0");
/// After the burst, one wrong code is allowed in this time.
const PAUSE: Duration = Duration::from_secs(1);
const MAX_TILLS: u64 = 100_000;

pub(crate) struct Guesses {
    allowances: Cache<UserId, Arc<DefaultDirectRateLimiter>>,
    /// These tills are refused for every code, also a right one. Otherwise they could go on
    /// guessing, and see which guess is not refused.
    locked_out: Cache<UserId, ()>,
}

impl Guesses {
    pub(crate) fn new() -> Self {
        Self {
            allowances: Cache::builder()
                .max_capacity(MAX_TILLS)
                .time_to_idle(PAUSE * BURST.get())
                .build(),
            locked_out: Cache::builder().time_to_live(PAUSE).build(),
        }
    }

    pub(crate) fn is_locked_out(&self, till: &UserId) -> bool {
        self.locked_out.contains_key(till)
    }

    pub(crate) fn note_wrong(&self, till: &UserId) {
        let quota = Quota::with_period(PAUSE).expect("it is not 0").allow_burst(BURST);
        let allowance =
            self.allowances.get_with_by_ref(till, || Arc::new(RateLimiter::direct(quota)));
        if allowance.check().is_err() {
            self.locked_out.get_with_by_ref(till, || ());
        }
    }
}
