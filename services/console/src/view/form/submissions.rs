//! Remembers what the latest forms have done, so that a second click gets the answer of the first.
//!
//! Most calls are safe to repeat in any case. Those that give a secret once are not, and the person would
//! never see it. A repeat that comes later, or to another console, meets the browser's cookie and the form's own check.

use std::{sync::Arc, time::Duration};

use moka::future::Cache;
use seckill_client::Answer;

use crate::trouble::Trouble;

const LIFE: Duration = Duration::from_secs(120);
const MOST: u64 = 1_000;

pub(crate) struct Submissions(Cache<[u8; 32], Arc<Answer>>);

impl Default for Submissions {
    fn default() -> Self {
        Self(Cache::builder().max_capacity(MOST).time_to_live(LIFE).build())
    }
}

impl Submissions {
    /// A failure is not remembered.
    pub(super) async fn once(
        &self,
        key: [u8; 32],
        work: impl Future<Output = Result<Answer, Trouble>>,
    ) -> Result<Arc<Answer>, Trouble> {
        let work = Box::pin(async { work.await.map(Arc::new) });
        self.0.try_get_with(key, work).await.map_err(Arc::unwrap_or_clone)
    }
}
