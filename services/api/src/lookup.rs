//! Lets many requests share one query: each asks for a key, and a worker fetches all that are waiting.

use std::{
    collections::{HashMap, HashSet},
    hash::Hash,
};

use tokio::sync::{mpsc, oneshot};

use crate::problem::Code;

const CAPACITY: usize = 32_768;
const BATCH_ASKS: usize = 8_192;

type Ask<K, V> = (K, oneshot::Sender<Result<Option<V>, Code>>);

pub(crate) struct Lookup<K, V>(mpsc::Sender<Ask<K, V>>);

/// The worker's end.
pub(crate) struct Asks<K, V> {
    queue: mpsc::Receiver<Ask<K, V>>,
    batch: Vec<Ask<K, V>>,
}

pub(crate) fn channel<K, V>() -> (Lookup<K, V>, Asks<K, V>) {
    let (sender, queue) = mpsc::channel(CAPACITY);
    (Lookup(sender), Asks { queue, batch: Vec::new() })
}

impl<K, V> Lookup<K, V> {
    /// `None` if there is no such key. The query begins after this call, so it misses no commit.
    pub(crate) async fn get(&self, key: K) -> Result<Option<V>, Code> {
        let (reply, answer) = oneshot::channel();
        self.0.try_send((key, reply)).map_err(|_| Code::Busy)?;
        answer.await.unwrap_or(Err(Code::Internal))
    }
}

impl<K: Clone + Eq + Hash, V: Clone> Asks<K, V> {
    /// Waits for a batch and returns its distinct keys.
    pub(crate) async fn next(&mut self) -> Option<Vec<K>> {
        let received = self.queue.recv_many(&mut self.batch, BATCH_ASKS).await;
        let keys: HashSet<&K> = self.batch.iter().map(|(key, _)| key).collect();
        (received > 0).then(|| keys.into_iter().cloned().collect())
    }

    pub(crate) fn answer(&mut self, found: Result<HashMap<K, V>, Code>) {
        for (key, reply) in self.batch.drain(..) {
            // An error only means that the caller has hung up.
            let _ = reply
                .send(found.as_ref().map(|found| found.get(&key).cloned()).map_err(|code| *code));
        }
    }
}
