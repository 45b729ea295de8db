//! The path of a purchase: a queue to the Redis filter, and from there a queue to the Postgres writer.
//!
//! A buyer who hangs up is still decided, and can ask again.
//! A request to enter a line takes the same path, but Redis has nothing to say about it.

mod filter;
mod news;
mod writer;

use std::{
    collections::HashSet,
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ExponentialBuilder};
use seckill_domain::{
    Buyer, Purchase,
    line::{Entering, LineKind},
    published::Entry,
};
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Need, Stage, metrics};
use tokio::sync::{mpsc, oneshot};

use crate::{Settings, batch::Queue, problem::Code, throttle::Throttle, workers::Workers};

/// How long a buyer waits for other buyers' holds to settle before hearing `busy`.
const CONTENTION_LIMIT: Duration = Duration::from_secs(2);
const CONTENTION_PAUSES: ExponentialBuilder = ExponentialBuilder::new()
    .with_min_delay(Duration::from_millis(5))
    .with_max_delay(Duration::from_millis(100))
    .without_max_times();

enum Answer {
    Decided(Purchase, LineKind),
    Entered(Box<Entering<Entry>>, LineKind),
    Contended,
    Failed(Code),
}

/// A buyer on the way through the queues.
struct Waiter {
    buyer: Buyer,
    /// The buyer asks to enter the line, and not to buy.
    enters: bool,
    queued_at: Instant,
    reply: oneshot::Sender<Answer>,
}

impl Waiter {
    fn answer(self, answer: Answer) {
        // An error only means that the buyer has hung up.
        let _ = self.reply.send(answer);
    }
}

pub(crate) struct Sale {
    filter: mpsc::Sender<Waiter>,
}

impl Sale {
    pub(crate) fn start(
        settings: &Settings,
        ledger: &Ledger,
        stock: &Stock,
        throttle: &Throttle,
        workers: &mut Workers,
    ) -> Self {
        let capacity = settings.queue_capacity as usize;
        let monitor = workers.monitor("write", Need::Optional);
        let news = news::News::start(stock.clone(), workers);
        let lanes: Vec<_> = (0..settings.writer_lanes)
            .map(|_| {
                let writer = writer::Writer {
                    ledger: ledger.with_own_pool(1),
                    news: news.clone(),
                    monitor: monitor.clone(),
                    locked: HashSet::new(),
                };
                Queue::start(writer, capacity, workers)
            })
            .collect();
        let (filter, queue) = mpsc::channel(capacity);
        let (writers, filtered) = (lanes.clone(), filter.clone());
        metrics().watch_queue(Stage::Writer, move || writers.iter().map(Queue::depth).sum());
        metrics().watch_queue(Stage::Filter, move || capacity - filtered.capacity());
        let redis = workers.monitor("redis", Need::Optional);
        workers.tasks.spawn(filter::watch_redis(stock.clone(), redis.clone()));
        let filtering = filter::Filter { lanes, stock: stock.clone(), monitor: redis };
        workers.tasks.spawn(filtering.run(queue, throttle.clone()));
        Self { filter }
    }

    /// The outcome, and the line that the voucher has.
    pub(crate) async fn buy(&self, buyer: Buyer) -> Result<(Purchase, LineKind), Code> {
        let began = Instant::now();
        let mut queued_at = began;
        for pause in CONTENTION_PAUSES.build() {
            match self.ask(buyer.clone(), false, queued_at).await? {
                Answer::Decided(purchase, line) => return Ok((purchase, line)),
                _ if began.elapsed() > CONTENTION_LIMIT => break,
                _ => tokio::time::sleep(pause).await,
            }
            queued_at = Instant::now();
        }
        Err(Code::Busy)
    }

    pub(crate) async fn enter(&self, buyer: Buyer) -> Result<(Entering<Entry>, LineKind), Code> {
        match self.ask(buyer, true, Instant::now()).await? {
            Answer::Entered(outcome, line) => Ok((*outcome, line)),
            _ => Err(Code::Internal),
        }
    }

    async fn ask(&self, buyer: Buyer, enters: bool, queued_at: Instant) -> Result<Answer, Code> {
        let (reply, answer) = oneshot::channel();
        self.filter.try_send(Waiter { buyer, enters, queued_at, reply }).map_err(|_| Code::Busy)?;
        match answer.await {
            Ok(Answer::Failed(code)) => Err(code),
            answer => answer.map_err(|_| Code::OutcomeUnknown),
        }
    }
}
