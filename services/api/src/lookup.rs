//! Lets many requests share one query: each asks for a key, and a worker reads all that are waiting.
//! A request that waits for a change holds no connection between two reads.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
    time::Duration,
};

use backon::{BackoffBuilder, ExponentialBuilder};
use futures_util::future::BoxFuture;
use seckill_ledger::{Error, Ledger};
use seckill_telemetry::{Monitor, Need};
use tokio::sync::oneshot;
use tokio_util::sync::CancellationToken;

use crate::{
    batch::{Queue, Work},
    problem::Code,
    workers::Workers,
};

const CAPACITY: usize = 32_768;

type Ask<K, V> = (K, oneshot::Sender<Result<Option<V>, Code>>);
type Read<K, V> = Box<dyn Fn(Vec<K>) -> BoxFuture<'static, Result<HashMap<K, V>, Error>> + Send>;

pub(crate) struct Lookup<K, V> {
    asks: Queue<Ask<K, V>>,
    shutdown: CancellationToken,
}

struct Reader<K, V> {
    read: Read<K, V>,
    gap: Duration,
    monitor: Monitor,
}

impl<K: Clone + Eq + Hash + Send + 'static, V: Clone + Send + 'static> Work for Reader<K, V> {
    type Job = Ask<K, V>;

    const MOST: usize = 8_192;

    async fn run(&mut self, asks: Vec<Ask<K, V>>) -> Vec<Ask<K, V>> {
        let keys: HashSet<K> = asks.iter().map(|(key, _)| key.clone()).collect();
        let read = (self.read)(Vec::from_iter(keys));
        let found = self.monitor.step(None, read).await;
        for (key, reply) in asks {
            let answer = found.as_ref().map(|found| found.get(&key).cloned());
            // An error only means that the caller has hung up.
            let _ = reply.send(answer.map_err(Code::from));
        }
        Vec::new()
    }

    fn gap(&self) -> Duration {
        self.gap
    }
}

impl<K: Clone + Eq + Hash + Send + 'static, V: Clone + Send + 'static> Lookup<K, V> {
    /// `read` gets distinct keys, and begins at most once in each `gap`.
    pub(crate) fn start<F: Future<Output = Result<HashMap<K, V>, Error>> + Send + 'static>(
        workers: &mut Workers,
        task: &'static str,
        ledger: Ledger,
        gap: Duration,
        read: impl Fn(Ledger, Vec<K>) -> F + Send + 'static,
    ) -> Self {
        let read: Read<K, V> = Box::new(move |keys| Box::pin(read(ledger.clone(), keys)));
        let reader = Reader { read, gap, monitor: workers.monitor(task, Need::Optional) };
        Self { asks: Queue::start(reader, CAPACITY, workers), shutdown: workers.shutdown.clone() }
    }

    /// `None` if there is no such key. The query begins after this call, so it misses no commit.
    pub(crate) async fn get(&self, key: K) -> Result<Option<V>, Code> {
        let (reply, answer) = oneshot::channel();
        self.asks.push((key, reply)).map_err(|_| Code::Busy)?;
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
