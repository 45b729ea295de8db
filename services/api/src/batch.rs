//! The one worker behind purchases, changes and look-ups.
//!
//! It runs apart from the requests and takes whatever is waiting. So batches grow with the load, a lone
//! request waits for no timer, and a caller who hangs up is still served.

use std::{
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use tokio::{
    sync::mpsc,
    time::{Instant, sleep_until, timeout_at},
};

use crate::workers::Workers;

/// What a worker does with its batches.
pub(crate) trait Work: Send + 'static {
    type Job: Send + 'static;

    /// The most jobs in a batch.
    const MOST: usize;
    /// How long jobs that were set aside wait for their next try.
    const RETRY_PAUSE: Duration = Duration::from_millis(10);

    /// Gets the jobs in arrival order. It returns those that have to wait for a lock, and the
    /// worker goes on with the others meanwhile.
    fn run(&mut self, jobs: Vec<Self::Job>) -> impl Future<Output = Vec<Self::Job>> + Send;

    /// Runs once, before the first batch.
    fn warm_up(&mut self) -> impl Future<Output = ()> + Send {
        async {}
    }

    /// A batch begins at most once in this time.
    fn gap(&self) -> Duration {
        Duration::ZERO
    }

    /// Runs before the jobs that were set aside are tried again.
    fn before_retry(&mut self) {}

    /// Turns away jobs that have to wait, when there is no room for them.
    fn shed(&self, _jobs: Vec<Self::Job>) {}
}

/// The way to a worker.
pub(crate) struct Queue<Job> {
    jobs: mpsc::Sender<Job>,
    set_aside: Arc<AtomicUsize>,
}

impl<Job> Clone for Queue<Job> {
    fn clone(&self) -> Self {
        Self { jobs: self.jobs.clone(), set_aside: Arc::clone(&self.set_aside) }
    }
}

impl<Job: Send + 'static> Queue<Job> {
    /// `capacity` jobs may wait for their turn, and as many again for a lock.
    pub(crate) fn start(
        work: impl Work<Job = Job>,
        capacity: usize,
        workers: &mut Workers,
    ) -> Self {
        let ((jobs, queue), set_aside) = (mpsc::channel(capacity), Arc::<AtomicUsize>::default());
        workers.tasks.spawn(work_through(queue, work, Arc::clone(&set_aside)));
        Self { jobs, set_aside }
    }

    /// Gives the job back if the queue is full.
    pub(crate) fn push(&self, job: Job) -> Result<(), Job> {
        self.jobs.try_send(job).map_err(mpsc::error::TrySendError::into_inner)
    }

    pub(crate) fn depth(&self) -> usize {
        self.jobs.max_capacity() - self.jobs.capacity() + self.set_aside.load(Relaxed)
    }
}

async fn work_through<W: Work>(
    mut queue: mpsc::Receiver<W::Job>,
    mut work: W,
    depth: Arc<AtomicUsize>,
) {
    work.warm_up().await;
    let (mut set_aside, mut retry_at) = (Vec::new(), None);
    loop {
        let mut jobs = Vec::new();
        let arrivals = queue.recv_many(&mut jobs, W::MOST);
        let received = match retry_at {
            Some(at) => timeout_at(at, arrivals).await.ok(),
            None => Some(arrivals.await),
        };
        if received == Some(0) {
            return;
        }
        let next_batch = Instant::now() + work.gap();
        // Those who have waited go first.
        if retry_at.take_if(|at| *at <= Instant::now()).is_some() {
            work.before_retry();
            jobs.splice(..0, set_aside.drain(..));
        }
        let mut jobs = jobs.into_iter();
        while jobs.len() > 0 {
            let batch = jobs.by_ref().take(W::MOST).collect();
            set_aside.extend(work.run(batch).await);
        }
        if set_aside.len() > queue.max_capacity() {
            work.shed(set_aside.split_off(queue.max_capacity()));
        }
        if !set_aside.is_empty() {
            retry_at.get_or_insert_with(|| Instant::now() + W::RETRY_PAUSE);
        }
        depth.store(set_aside.len(), Relaxed);
        if !work.gap().is_zero() {
            sleep_until(next_batch).await;
        }
    }
}
