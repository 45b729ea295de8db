//! The consumer turns each reservation on Kafka into exactly one confirmed order.
//!
//! Offsets are stored only after the batch's transaction has committed and its dead letters are
//! safe, so a crash repeats messages and loses none. A repeat meets the unique constraint and
//! changes nothing. An outage is retried for ever and makes no dead letter. Only the claims of a
//! voucher that is kept locked are left behind: see `deferred`.

mod apply;
mod claims;
mod deferred;
pub mod replay;

use std::time::{Duration, Instant};

use seckill_domain::Topic;
use seckill_events::{Kafka, Progress, Reason, Subscription};
use seckill_ledger::Ledger;
use seckill_telemetry::{Health, Monitor, Need, metrics};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::apply::Applier;

const BATCH_MESSAGES: usize = 4_000;
/// A relay's round arrives a partition at a time. After a batch the consumer rests as long as that took,
/// up to this, so that the rest of the round is one transaction and not several.
const LONGEST_REST: Duration = Duration::from_millis(15);
const PROBE_PAUSE: Duration = Duration::from_secs(2);
/// So long without a message or an error counts as working.
const QUIET_SPELL: Duration = Duration::from_secs(5);
const REJOIN_PAUSE: Duration = Duration::from_millis(500);
/// Closing commits offsets, which can take long when Kafka is down. Skipping the commit is safe: the
/// messages are read again and ignored as repeats.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(5);

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] seckill_ledger::Error),
    #[error(transparent)]
    Kafka(#[from] seckill_events::Error),
}

/// Runs until `shutdown`, and then finishes the batch in hand and leaves the group.
pub fn start(
    ledger: Ledger,
    kafka: Kafka,
    health: &Health,
    shutdown: CancellationToken,
) -> Result<impl Future<Output = ()> + use<>, Error> {
    for reason in Reason::ALL {
        metrics().dead_letters(reason.as_str(), 0);
    }
    metrics().processed(&kafka.topic(Topic::Orders), kafka.group(), 0, Duration::ZERO);
    let inspector = kafka.inspector()?;
    let servers = health.monitor("consumer", "servers", Need::Required);
    let group = health.monitor("consumer", "group", Need::NoFailure);
    let partitions = health.monitor("consumer", "partitions", Need::Optional);
    let mut applier = Applier::new(ledger.clone(), kafka.clone(), health);
    let (report, mut progress) = watch::channel(None);
    Ok(async move {
        // An idle consumer touches neither server, so its readiness needs a probe.
        let probe = || async {
            let progress = inspector.progress().await;
            report.send_replace(progress.as_ref().ok().cloned());
            ledger.probe().await?;
            inspector.check().await?;
            partitions.record(None, &progress?.require_complete());
            Ok::<_, Error>(PROBE_PAUSE)
        };
        let probing =
            shutdown.run_until_cancelled(async { while servers.turn(&shutdown, probe()).await {} });
        let consuming = async {
            while !shutdown.is_cancelled() {
                let result =
                    take_part(&kafka, &mut applier, &mut progress, &group, &shutdown).await;
                group.record(None, &result);
                shutdown.run_until_cancelled(tokio::time::sleep(REJOIN_PAUSE)).await;
            }
        };
        tokio::join!(probing, consuming);
    })
}

/// Is a member of the group until `shutdown`, or until an error that calls for joining afresh.
async fn take_part(
    kafka: &Kafka,
    applier: &mut Applier,
    progress: &mut watch::Receiver<Option<Progress>>,
    monitor: &Monitor,
    shutdown: &CancellationToken,
) -> Result<(), seckill_events::Error> {
    let subscription = kafka.subscribe()?;
    let result = consume(&subscription, applier, progress, monitor, shutdown).await;
    if tokio::time::timeout(CLOSE_TIMEOUT, subscription.close()).await.is_err() {
        tracing::warn!("could not leave the consumer group in time; some messages may be repeated");
    }
    result
}

async fn consume(
    subscription: &Subscription,
    applier: &mut Applier,
    progress: &mut watch::Receiver<Option<Progress>>,
    monitor: &Monitor,
    shutdown: &CancellationToken,
) -> Result<(), seckill_events::Error> {
    loop {
        let patience = applier.retry_deferred().await.unwrap_or(QUIET_SPELL);
        let next = tokio::time::timeout(patience, subscription.next_batch(BATCH_MESSAGES));
        let Some(waited) = shutdown.run_until_cancelled(next).await else { return Ok(()) };
        let batch = waited.ok().transpose()?;
        monitor.record(None, &subscription.check_obstacles());
        // Behind a full batch, a partition may merely be waiting for its turn.
        let caught_up = batch.as_ref().is_none_or(|batch| batch.count() < BATCH_MESSAGES);
        if caught_up && progress.has_changed().unwrap_or(false) {
            subscription.check_flow(progress.borrow_and_update().as_ref())?;
        }
        let Some(batch) = batch else { continue };
        let began = Instant::now();
        if applier.apply(&batch, shutdown).await.is_some() {
            batch.finish();
            if caught_up {
                tokio::time::sleep(began.elapsed().min(LONGEST_REST)).await;
            }
        }
    }
}
