//! Limits how fast a caller can try wrong codes, in this process. Right codes cost nothing.

use std::{hash::Hash, num::NonZeroU32, sync::Arc, time::Duration};

use governor::{DefaultDirectRateLimiter, Quota, RateLimiter};
use moka::sync::Cache;

use crate::problem::{Code, Problem};

const BURST: NonZeroU32 = NonZeroU32::new(30).expect("it is not 0");
/// After the burst, one wrong code is allowed in this time.
const PAUSE: Duration = Duration::from_secs(1);
const MAX_CALLERS: u64 = 100_000;

pub(crate) struct Guesses<K> {
    allowances: Cache<K, Arc<DefaultDirectRateLimiter>>,
    /// These callers are refused for every code, also a right one. Otherwise they could go on
    /// guessing, and see which guess is not refused.
    locked_out: Cache<K, ()>,
}

impl<K: Clone + Eq + Hash + Send + Sync + 'static> Guesses<K> {
    pub(crate) fn new() -> Self {
        Self {
            allowances: Cache::builder()
                .max_capacity(MAX_CALLERS)
                .time_to_idle(PAUSE * BURST.get())
                .build(),
            locked_out: Cache::builder().time_to_live(PAUSE).build(),
        }
    }

    /// Runs a guess, which is wrong if it finds nothing.
    pub(crate) async fn check<T>(
        &self,
        caller: &K,
        guess: impl Future<Output = Result<Option<T>, Problem>>,
    ) -> Result<Option<T>, Problem> {
        self.let_in(caller)?;
        let found = guess.await?;
        if found.is_none() {
            self.note_wrong(caller);
        }
        // Checked again, because guesses that ran at the same time may have locked the caller out.
        self.let_in(caller).map(|()| found)
    }

    fn let_in(&self, caller: &K) -> Result<(), Problem> {
        match self.locked_out.contains_key(caller) {
            true => Err(Code::RateLimited.because("too many wrong codes")),
            false => Ok(()),
        }
    }

    fn note_wrong(&self, caller: &K) {
        let quota = Quota::with_period(PAUSE).expect("it is not 0").allow_burst(BURST);
        let allowance =
            self.allowances.get_with_by_ref(caller, || Arc::new(RateLimiter::direct(quota)));
        if allowance.check().is_err() {
            self.locked_out.get_with_by_ref(caller, || ());
        }
    }
}
