//! One queue of requests, and the transactions that decide them.
//!
//! A request whose row is locked waits aside while the others go on. If a batch fails for a cause that will not
//! pass, its halves are tried apart, so that a bad request fails alone.

use std::{marker::PhantomData, time::Instant};

use seckill_domain::{TraceContext, VoucherId, deadlines};
use seckill_ledger::{Answer, Batch, Error, Ledger};
use seckill_stock::Stock;
use seckill_telemetry::{BatchSpans, Monitor, Operation, Stage, chain, metrics, trace_id};
use tokio::sync::oneshot;

use crate::{
    batch::{Queue, Work},
    problem::Code,
    workers::Workers,
};

/// A kind of request that the ledger decides in batches.
pub(super) trait Ask: Clone + Send + Sync + 'static {
    type Answer: Send + 'static;

    /// The name of the transaction's span.
    const SUMMARY: &str;

    /// The voucher whose row it locks.
    fn locks(&self) -> Option<&VoucherId>;

    fn trace(&mut self) -> &mut TraceContext;

    fn decide(
        ledger: &Ledger,
        asks: &[Self],
    ) -> impl Future<Output = Result<Batch<Self::Answer>, Error>> + Send;
}

/// What the lanes of one kind of caller share.
#[derive(Clone)]
pub(super) struct Setup {
    pub ledger: Ledger,
    pub stock: Stock,
    pub monitor: Monitor,
    pub stage: Stage,
    pub capacity: usize,
}

type Reply<A> = oneshot::Sender<Result<Option<<A as Ask>::Answer>, Code>>;

/// One that is dropped has changed nothing, and its caller hears `busy`.
struct Job<A: Ask> {
    ask: A,
    queued_at: Instant,
    reply: Reply<A>,
}

pub(super) struct Lane<A: Ask>(Queue<Job<A>>);

impl<A: Ask> Lane<A> {
    pub(super) fn start(setup: &Setup, workers: &mut Workers) -> Self {
        let decider = Decider { setup: setup.clone(), of: PhantomData };
        Self(Queue::start(decider, setup.capacity, workers))
    }

    /// `None` if what it asks about does not exist.
    pub(super) async fn ask(&self, ask: A) -> Result<Option<A::Answer>, Code> {
        let (reply, answer) = oneshot::channel();
        self.0.push(Job { ask, queued_at: Instant::now(), reply }).map_err(|_| Code::Busy)?;
        answer.await.unwrap_or(Err(Code::Busy))
    }

    pub(super) fn depth(&self) -> impl Fn() -> usize + Send + Sync + use<A> {
        let queue = self.0.clone();
        move || queue.depth()
    }
}

struct Decider<A> {
    setup: Setup,
    of: PhantomData<A>,
}

impl<A: Ask> Work for Decider<A> {
    type Job = Job<A>;

    const MOST: usize = 1_000;

    async fn run(&mut self, jobs: Vec<Job<A>>) -> Vec<Job<A>> {
        let (mut batches, mut set_aside) = (vec![jobs], Vec::new());
        while let Some(mut jobs) = batches.pop() {
            jobs.retain(|job| job.queued_at.elapsed() < deadlines::WRITER_QUEUE);
            if jobs.is_empty() {
                continue;
            }
            let is_among = |job: &Job<A>, locked: &[VoucherId]| {
                job.ask.locks().is_some_and(|voucher| locked.contains(voucher))
            };
            match self.decide(&jobs).await {
                Ok(batch) => set_aside.extend(self.answer(jobs, batch)),
                Err(Error::Locked(locked)) if jobs.iter().any(|job| is_among(job, &locked)) => {
                    set_aside.extend(jobs.extract_if(.., |job| is_among(job, &locked)));
                    batches.push(jobs);
                }
                Err(error) if !error.is_transient() && jobs.len() > 1 => {
                    let later = jobs.split_off(jobs.len() / 2);
                    batches.extend([later, jobs]);
                }
                Err(error) => fail(jobs, &error),
            }
        }
        set_aside
    }
}

impl<A: Ask> Decider<A> {
    async fn decide(&self, jobs: &[Job<A>]) -> Result<Batch<A::Answer>, Error> {
        let Setup { ledger, monitor, stage, .. } = &self.setup;
        let mut asks: Vec<A> = jobs.iter().map(|job| job.ask.clone()).collect();
        let operation = Operation::PostgresTransaction(A::SUMMARY);
        let mut spans = BatchSpans::enter(operation, asks.iter_mut().map(A::trace));
        let trace = asks[0].trace().clone();
        let decided = monitor.step(Some(&trace), Box::pin(A::decide(ledger, &asks))).await;
        spans.record(&decided);
        metrics().batch(*stage, jobs.len());
        decided
    }

    /// Returns the jobs that have to be tried again.
    fn answer(
        &self,
        jobs: Vec<Job<A>>,
        Batch { answers, vouchers }: Batch<A::Answer>,
    ) -> Vec<Job<A>> {
        let (mut replies, mut later) = (Vec::with_capacity(jobs.len()), Vec::new());
        for (job, answer) in jobs.into_iter().zip(answers) {
            match answer {
                Answer::Decided(answer) => replies.push((job.reply, Some(answer))),
                Answer::NotFound => replies.push((job.reply, None)),
                Answer::Later => later.push(job),
            }
        }
        // Whoever hears of a cancel can buy its units at once. A task tells Redis, so that the next
        // transaction can start meanwhile.
        let stock = self.setup.stock.clone();
        tokio::spawn(async move {
            stock.announce(&vouchers).await;
            for (reply, answer) in replies {
                // An error only means that the caller has hung up.
                let _ = reply.send(Ok(answer));
            }
        });
        later
    }
}

fn fail<A: Ask>(jobs: Vec<Job<A>>, error: &Error) {
    let code = Code::from(error);
    for mut job in jobs {
        if code == Code::Internal {
            let (error, trace_id) = (chain(error), trace_id(job.ask.trace()));
            tracing::error!(error, trace_id, "a request failed");
        }
        let _ = job.reply.send(Err(code));
    }
}
