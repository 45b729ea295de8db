//! A limit on each buyer's requests, kept in this process.
//!
//! A buyer costs 16 bytes whatever their id, and is forgotten once their allowance is full again. So
//! memory follows the requests of the last few seconds, not the size of the crowd.

use std::{
    hash::{BuildHasher, RandomState},
    num::NonZeroU32,
    sync::Arc,
    time::Duration,
};

use governor::{DefaultKeyedRateLimiter, Quota, RateLimiter};
use seckill_domain::UserId;

use crate::{Settings, workers::Workers};

const SWEEP_PAUSE: Duration = Duration::from_secs(1);

pub(super) struct RateLimit {
    limiter: DefaultKeyedRateLimiter<u64>,
    /// Seeded at random, so that nobody can choose an id that shares another's allowance.
    hasher: RandomState,
}

impl RateLimit {
    pub(super) fn start(settings: &Settings, workers: &mut Workers) -> Option<Arc<Self>> {
        let quota = Quota::per_second(NonZeroU32::new(settings.rate_limit_per_second)?);
        let limiter = RateLimiter::keyed(quota.allow_burst(settings.rate_limit_burst));
        let limit = Arc::new(Self { limiter, hasher: RandomState::new() });
        let swept = Arc::clone(&limit);
        workers.tasks.spawn(async move {
            loop {
                tokio::time::sleep(SWEEP_PAUSE).await;
                swept.limiter.retain_recent();
            }
        });
        Some(limit)
    }

    pub(super) fn allows(&self, user: &UserId) -> bool {
        self.limiter.check_key(&self.hasher.hash_one(user)).is_ok()
    }
}
