//! Serves one endpoint: takes events from its feed and failures that are due, and tries several at once.
//!
//! An event that fails is set aside in Postgres, so it holds up no other. When the endpoint is down altogether,
//! the feed is left unread, and Kafka is the queue. So memory holds only the tries that are under way and a
//! page of failures.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use seckill_domain::{
    Event, deadlines,
    webhook::{MOST_FAILURES, Notice, Pace, retry_pause},
};
use seckill_egress::Target;
use seckill_events::{Feed, News, Receipt};
use seckill_ledger::{Assignment, Claimed, FailedTry, Lease, Settlement};
use seckill_telemetry::metrics;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until, timeout_at},
};
use uuid::Uuid;

use crate::{
    Error, Shared,
    send::{Failure, send},
};

/// Failures are stored, and further ones fetched, this soon after the last settlement.
const BUSY_SETTLE_PAUSE: Duration = Duration::from_millis(200);
/// At a shutdown, a try that takes longer is left to the next notifier.
const LAST_TRIES_TIMEOUT: Duration = Duration::from_secs(3);

enum Origin {
    Feed(Receipt),
    /// A probe of an endpoint that is down uses up none of its retries.
    Stored {
        retries: i32,
        is_probe: bool,
    },
    Sample,
    /// A sample that no admin has asked for, to learn whether the endpoint is down.
    Probe,
}

struct Tried {
    origin: Origin,
    notice: Notice,
    revision: i64,
    result: Result<(), Failure>,
}

struct Courier<'a> {
    shared: &'a Shared,
    lease: Lease,
    feed: Feed,
    pace: Pace,
    assignment: Assignment,
    target: Arc<Target>,
    /// When the last settlement began, and when it was answered.
    asked_at: Instant,
    settled_at: Instant,
    news: Settlement,
    tries: JoinSet<Tried>,
    last_sample: Option<Uuid>,
    /// A long run of events that the endpoint refuses looks like an outage. So each round of probes begins
    /// with a sample. An endpoint may refuse all samples, so an event follows before the next pause.
    has_probed_with_sample: bool,
    /// That event is a new one if a stored failure may have failed for its own sake.
    probes_with_feed: bool,
}

/// Ends at the shutdown, or when the lease is lost. Whatever was not settled by then is tried again.
pub(crate) async fn serve(shared: &Shared, claimed: Claimed) -> Result<(), Error> {
    let Claimed { mut lease, created_at, bookmark, pace, seal_key } = claimed;
    let (asked_at, news) = (Instant::now(), Settlement::default());
    let settled = shared.ledger.settle_webhook(&mut lease, &bookmark, pace, &news).await?;
    let Some(assignment) = settled else { return Ok(()) };
    metrics().expect_webhook(lease.id);
    let courier = Courier {
        shared,
        lease,
        feed: shared.kafka.feed(created_at, bookmark, seal_key)?,
        pace,
        target: target(shared, &assignment.url)?,
        assignment,
        asked_at,
        settled_at: Instant::now(),
        news,
        tries: JoinSet::new(),
        last_sample: None,
        has_probed_with_sample: false,
        probes_with_feed: false,
    };
    courier.run().await
}

fn target(shared: &Shared, url: &str) -> Result<Arc<Target>, Error> {
    let timeout = Duration::from_secs(shared.settings.webhook_timeout_seconds);
    Ok(Arc::new(shared.egress.target(url.parse().map_err(|_| Error::Url)?, timeout)?))
}

impl Courier<'_> {
    async fn run(mut self) -> Result<(), Error> {
        let shared = self.shared;
        loop {
            self.start_sample();
            self.start_probe();
            self.start_retries();
            let (reads, now, settle_at) = (self.takes_new_event(), self.now(), self.settle_at());
            let types = self.assignment.types.as_deref();
            let pick = |event: Event| {
                let is_wanted = |types: &[String]| types.iter().any(|it| it == event.kind.as_str());
                if types.is_none_or(is_wanted) { Notice::of(event) } else { None }
            };
            tokio::select! {
                biased;
                () = shared.shutdown.cancelled() => break,
                () = sleep_until(settle_at) => if !self.settle().await? {
                    return Ok(());
                },
                Some(tried) = self.tries.join_next() => self.note(tried.expect("a try has crashed")),
                news = self.feed.next(reads, now, pick) => match news {
                    News::Event(receipt, notice) => self.start(Origin::Feed(receipt), notice),
                    News::Health(health) => shared.delivering.record(None, &health),
                },
            }
        }
        let deadline = Instant::now() + LAST_TRIES_TIMEOUT;
        while let Ok(Some(tried)) = timeout_at(deadline, self.tries.join_next()).await {
            self.note(tried.expect("a try has crashed"));
        }
        self.news.is_last = true;
        self.settle().await.map(drop)
    }

    /// By Postgres's clock, as are the times of events and of retries.
    fn now(&self) -> Timestamp {
        self.assignment.now + self.settled_at.elapsed()
    }

    /// After this, the endpoint may have been edited or deleted, and its admin told so.
    fn permit_ends(&self) -> Instant {
        self.asked_at + deadlines::WEBHOOK_PERMIT
    }

    fn settle_at(&self) -> Instant {
        let is_busy = !self.news.outcomes.is_empty() || self.news.outage_since.is_some();
        let pause = if is_busy { BUSY_SETTLE_PAUSE } else { deadlines::WEBHOOK_SETTLEMENT };
        self.permit_ends().min(self.settled_at + pause)
    }

    /// Returns whether the lease is still held.
    async fn settle(&mut self) -> Result<bool, Error> {
        let (asked_at, revision, ledger) =
            (Instant::now(), self.lease.revision, &self.shared.ledger);
        self.news.missed = self.feed.take_missed();
        let bookmark = self.feed.bookmark();
        let settled =
            ledger.settle_webhook(&mut self.lease, &bookmark, self.pace, &self.news).await?;
        let Some(assignment) = settled else { return Ok(false) };
        (self.asked_at, self.settled_at) = (asked_at, Instant::now());
        let Settlement { under_way, missed, .. } = std::mem::take(&mut self.news);
        self.news.under_way = under_way;
        if missed > 0 {
            tracing::error!(webhook = %self.lease.id, missed, "Kafka has dropped events before they were delivered");
        }
        let unsealed = self.feed.take_unsealed();
        if unsealed > 0 {
            metrics().webhook_unsealed(self.lease.id, unsealed);
            tracing::warn!(webhook = %self.lease.id, unsealed, "skipped messages that seckill did not publish");
        }
        if self.lease.revision != revision {
            self.pace.held_until = None;
        }
        if assignment.url != self.assignment.url {
            self.target = target(self.shared, &assignment.url)?;
        }
        self.assignment = assignment;
        Ok(true)
    }

    fn concurrency(&self) -> usize {
        self.shared.settings.webhook_concurrency.into()
    }

    fn has_room(&self) -> bool {
        let is_open = !self.assignment.is_stopped && !self.news.is_gone;
        is_open
            && self.tries.len() < self.pace.room(self.concurrency(), self.now())
            && Instant::now() < self.permit_ends()
    }

    /// Whether there would be room to store another failure, even if all that is under way fails.
    fn can_set_aside(&self) -> bool {
        let possible = self.news.outcomes.len() + self.tries.len();
        self.assignment.failures + (possible as i64) < MOST_FAILURES
    }

    fn takes_new_event(&self) -> bool {
        let is_its_turn =
            !self.pace.is_down() || self.probes_with_feed || self.assignment.due.is_empty();
        is_its_turn && self.can_set_aside() && self.has_room()
    }

    fn start_probe(&mut self) {
        if self.pace.is_down() && !self.has_probed_with_sample && self.has_room() {
            self.has_probed_with_sample = true;
            self.start(Origin::Probe, Notice::sample(Uuid::now_v7(), self.lease.id, self.now()));
        }
    }

    fn start_retries(&mut self) {
        let is_probe = self.pace.is_down();
        if is_probe && self.probes_with_feed && self.feed.has_unread() && self.can_set_aside() {
            return;
        }
        // Events that make the endpoint hang must leave room for new ones.
        while self.news.under_way.len() < self.concurrency().div_ceil(2)
            && self.has_room()
            && let Some((notice, retries)) = self.assignment.due.pop()
        {
            self.news.under_way.push(notice.id);
            self.start(Origin::Stored { retries, is_probe }, notice);
        }
    }

    /// An admin is waiting for it, so it goes out whatever the endpoint's state is.
    fn start_sample(&mut self) {
        if let Some(id) = self.assignment.sample
            && Instant::now() < self.permit_ends()
            && self.last_sample.replace(id) != Some(id)
        {
            self.start(Origin::Sample, Notice::sample(id, self.lease.id, self.now()));
        }
    }

    fn start(&mut self, origin: Origin, notice: Notice) {
        let (id, revision) = (self.lease.id, self.lease.revision);
        let (target, secrets) = (Arc::clone(&self.target), self.assignment.secrets.clone());
        self.tries.spawn(async move {
            let result = send(id, &target, &secrets, &notice).await;
            Tried { origin, notice, revision, result }
        });
    }

    fn note(&mut self, Tried { origin, notice, revision, result }: Tried) {
        let (id, now, is_new) = (notice.id, self.now(), matches!(origin, Origin::Feed(_)));
        match &result {
            // What an endpoint shows is how its events fare.
            _ if matches!(origin, Origin::Probe) => {}
            Ok(()) => self.note_success(now),
            Err(failure) => self.news.last_error = Some((failure.cause.clone(), now)),
        }
        let (retries, is_probe) = match origin {
            Origin::Sample => return self.news.sent_sample = Some(id),
            Origin::Probe => return self.note_probe(result, now),
            Origin::Feed(receipt) => {
                self.feed.finish(receipt);
                (0, false)
            }
            Origin::Stored { retries, is_probe } => {
                self.news.under_way.retain(|other| *other != id);
                (retries, is_probe)
            }
        };
        let Err(failure) = result else {
            return self.news.outcomes.extend((!is_new).then_some((id, None)));
        };
        // An answer from before an edit may be that of another URL.
        if revision == self.lease.revision {
            self.note_failure(&failure, is_new, now);
        }
        let pause = if is_probe { Some(Duration::ZERO) } else { retry_pause(retries) };
        if pause.is_none() {
            tracing::error!(webhook = %self.lease.id, event = %id, error = failure.cause, "gave up a delivery");
        }
        let not_before = failure.retry_after.map(|pause| now + pause);
        let failed = FailedTry {
            notice,
            error: failure.cause,
            retries: retries + i32::from(!is_probe),
            next_at: pause.map(|pause| (now + pause).max(not_before.unwrap_or(now))),
            not_before,
        };
        self.news.outcomes.insert(id, Some(failed));
    }

    fn note_probe(&mut self, result: Result<(), Failure>, now: Timestamp) {
        match result {
            Ok(()) => {
                self.note_up();
                self.pace.accepted_sample();
            }
            Err(failure) => self.heed_overload(&failure, now),
        }
    }

    fn note_up(&mut self) {
        if self.pace.is_down() {
            tracing::info!(webhook = %self.lease.id, "an endpoint is up again");
        }
        self.has_probed_with_sample = false;
    }

    fn heed_overload(&mut self, failure: &Failure, now: Timestamp) {
        if let Some(pause) = failure.retry_after.filter(|_| failure.is_overload()) {
            self.pace.hold(now + pause);
        }
    }

    fn note_success(&mut self, now: Timestamp) {
        self.note_up();
        self.news.last_success_at = Some(now);
        self.news.outage_since = self.news.outage_since.or(self.pace.succeeded(now));
    }

    fn note_failure(&mut self, failure: &Failure, is_new: bool, now: Timestamp) {
        let was_working = !self.pace.is_down() && !self.news.is_gone;
        self.pace.failed(is_new, now);
        if std::mem::take(&mut self.has_probed_with_sample) {
            self.pace.pause_probes(now);
        }
        self.heed_overload(failure, now);
        self.probes_with_feed = !is_new && failure.may_be_the_event();
        self.news.is_gone |= failure.is_gone();
        if was_working && (self.pace.is_down() || self.news.is_gone) {
            tracing::warn!(webhook = %self.lease.id, error = failure.cause, "an endpoint seems to be down, and its events wait in Kafka");
        }
    }
}
