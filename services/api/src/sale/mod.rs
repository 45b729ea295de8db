//! The path of a purchase: a queue to the Redis filter, and from there a queue to the Postgres writer.
//!
//! Both workers run detached from the requests and take whatever is waiting, so batches grow with the
//! load and a lone buyer waits for no timer. A buyer who hangs up is still decided, and can ask again.

mod filter;
mod locked;
mod writer;

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ExponentialBuilder};
use seckill_domain::{Buyer, Purchase};
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Health, Need, Stage, metrics};
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};

use crate::{Settings, problem::Code, throttle::Throttle};

/// How long a buyer waits for other buyers' holds to settle before hearing `busy`.
const CONTENTION_LIMIT: Duration = Duration::from_secs(2);
const CONTENTION_PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(5))
    .with_max_delay(Duration::from_millis(100))
    .without_max_times();

enum Answer {
    Decided(Purchase),
    Contended,
    Failed(Code),
}

/// A buyer on the way through the queues.
struct Ticket {
    buyer: Buyer,
    queued_at: Instant,
    reply: oneshot::Sender<Answer>,
}

impl Ticket {
    fn answer(self, answer: Answer) {
        // An error only means that the buyer has hung up.
        let _ = self.reply.send(answer);
    }
}

pub(crate) struct Sale {
    filter: mpsc::Sender<Ticket>,
}

impl Sale {
    pub(crate) fn start(
        settings: &Settings,
        ledger: &Ledger,
        stock: &Stock,
        throttle: &Throttle,
        health: &Health,
        workers: &mut JoinSet<()>,
    ) -> Self {
        let capacity = settings.queue_capacity as usize;
        let monitor = health.monitor("api", "write", Need::Optional);
        let locked_out = Arc::<AtomicUsize>::default();
        let lanes: Vec<_> = (0..settings.writer_lanes)
            .map(|_| {
                let (lane, queue) = mpsc::channel(capacity);
                let writer = writer::Writer {
                    ledger: ledger.with_own_pool(1),
                    stock: stock.clone(),
                    monitor: monitor.clone(),
                    locked_out: locked::LockedOut::new(capacity, Arc::clone(&locked_out)),
                };
                workers.spawn(writer.run(queue));
                lane
            })
            .collect();
        let (filter, queue) = mpsc::channel(capacity);
        watch_depth(Stage::Writer, &lanes, locked_out);
        watch_depth(Stage::Filter, std::slice::from_ref(&filter), Arc::default());
        let redis = health.monitor("api", "redis", Need::Optional);
        workers.spawn(filter::watch_redis(stock.clone(), redis.clone()));
        workers.spawn(filter::run(queue, lanes, stock.clone(), throttle.clone(), redis));
        Self { filter }
    }

    pub(crate) async fn buy(&self, buyer: Buyer) -> Result<Purchase, Code> {
        let began = Instant::now();
        let mut queued_at = began;
        for pause in CONTENTION_PAUSES.build() {
            let (reply, answer) = oneshot::channel();
            self.filter
                .try_send(Ticket { buyer: buyer.clone(), queued_at, reply })
                .map_err(|_| Code::Busy)?;
            match answer.await {
                Ok(Answer::Decided(purchase)) => return Ok(purchase),
                Ok(Answer::Failed(code)) => return Err(code),
                Ok(Answer::Contended) if began.elapsed() > CONTENTION_LIMIT => break,
                Ok(Answer::Contended) => tokio::time::sleep(pause).await,
                Err(_) => return Err(Code::OutcomeUnknown),
            }
            queued_at = Instant::now();
        }
        Err(Code::Busy)
    }
}

fn watch_depth(stage: Stage, queues: &[mpsc::Sender<Ticket>], set_aside: Arc<AtomicUsize>) {
    let queues = queues.to_vec();
    metrics().watch_queue(stage, move || {
        let queued = queues.iter().map(|queue| queue.max_capacity() - queue.capacity());
        queued.sum::<usize>() + set_aside.load(Relaxed)
    });
}
