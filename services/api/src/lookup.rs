//! Lets many requests share one query: each asks for a key, and a worker reads all that are waiting.
//! A request that waits for a change holds no connection between two reads.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use seckill_ledger::{Error, Ledger};
use seckill_telemetry::Need;
use tokio::sync::{mpsc, oneshot};
use tokio_util::sync::CancellationToken;

use crate::{problem::Code, workers::Workers};

const CAPACITY: usize = 32_768;
const BATCH_ASKS: usize = 8_192;

type Ask<K, V> = (K, oneshot::Sender<Result<Option<V>, Code>>);

pub(crate) struct Lookup<K, V> {
    asks: mpsc::Sender<Ask<K, V>>,
    shutdown: CancellationToken,
}

impl<K: Clone + Eq + Hash + Send + 'static, V: Clone + Send + 'static> Lookup<K, V> {
    /// `read` gets distinct keys, and begins at most once in each `gap`.
    pub(crate) fn start<F: Future<Output = Result<HashMap<K, V>, Error>> + Send>(
        workers: &mut Workers,
        task: &'static str,
        ledger: Ledger,
        gap: Duration,
        read: impl Fn(Ledger, Vec<K>) -> F + Send + 'static,
    ) -> Self {
        let (asks, mut queue) = mpsc::channel::<Ask<K, V>>(CAPACITY);
        let monitor = workers.monitor(task, Need::Optional);
        workers.tasks.spawn(async move {
            let mut batch = Vec::new();
            while queue.recv_many(&mut batch, BATCH_ASKS).await > 0 {
                let next_read = tokio::time::Instant::now() + gap;
                let keys: HashSet<K> = batch.iter().map(|(key, _)| key.clone()).collect();
                let found = monitor.step(None, read(ledger.clone(), Vec::from_iter(keys))).await;
                for (key, reply) in batch.drain(..) {
                    let answer = found.as_ref().map(|found| found.get(&key).cloned());
                    // An error only means that the caller has hung up.
                    let _ = reply.send(answer.map_err(Code::from));
                }
                if !gap.is_zero() {
                    tokio::time::sleep_until(next_read).await;
                }
            }
        });
        Self { asks, shutdown: workers.shutdown.clone() }
    }

    /// `None` if there is no such key. The query begins after this call, so it misses no commit.
    pub(crate) async fn get(&self, key: K) -> Result<Option<V>, Code> {
        let (reply, answer) = oneshot::channel();
        self.asks.try_send((key, reply)).map_err(|_| Code::Busy)?;
        answer.await.unwrap_or(Err(Code::Internal))
    }

    /// The value once it is no longer pending, or as it was last seen when the time is up or the api
    /// stops. It cannot fail: a buyer who has won must hear so, whatever happens during the wait.
    pub(crate) async fn watch(
        &self,
        key: K,
        mut seen: V,
        wait: Duration,
        pauses: ExponentialBuilder,
        is_pending: fn(&V) -> bool,
    ) -> V {
        if wait.is_zero() {
            return seen;
        }
        let watch = async {
            let mut pauses = pauses.without_max_times().build();
            while let Some(pause) = pauses.next().filter(|_| is_pending(&seen)) {
                tokio::time::sleep(pause).await;
                if let Ok(Some(newer)) = self.get(key.clone()).await {
                    seen = newer;
                }
            }
        };
        // Boxed, so that it does not enlarge the future of a purchase that does not wait.
        Box::pin(self.shutdown.run_until_cancelled(tokio::time::timeout(wait, watch))).await;
        seen
    }
}
