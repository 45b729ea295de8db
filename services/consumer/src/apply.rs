//! Applies one batch: its reservations in one transaction, and the rest of its faults as dead letters.

use std::time::{Duration, Instant};

use seckill_domain::{Claim, Topic};
use seckill_events::{Batch, Content, Fault, Kafka, Producer};
use seckill_ledger::{Confirmation, Ledger};
use seckill_telemetry::{BatchSpans, Health, Monitor, Need, Operation, Stage, metrics, trace_id};
use tokio_util::sync::CancellationToken;

use crate::{
    claims::{fault, traced},
    deferred::{self, Deferred},
};

const RETRY_PAUSE: Duration = Duration::from_millis(250);
const SMALLEST_RETRY: usize = 100;

pub(crate) struct Applier {
    ledger: Ledger,
    kafka: Kafka,
    /// Made for the first dead letter.
    producer: Option<Producer>,
    deferred: Deferred,
    confirming: Monitor,
    dead_letters: Monitor,
}

impl Applier {
    pub(crate) fn new(ledger: Ledger, kafka: Kafka, health: &Health) -> Self {
        let confirming = health.monitor("consumer", "confirm", Need::NoFailure);
        let dead_letters = health.monitor("consumer", "dead_letters", Need::NoFailure);
        let deferred = Deferred::new(health.monitor("consumer", "locked_vouchers", Need::Optional));
        Self { ledger, kafka, producer: None, deferred, confirming, dead_letters }
    }

    /// Tries the deferred claims again. If some remain, says how soon to come back.
    pub(crate) async fn retry_deferred(&mut self) -> Option<Duration> {
        self.deferred.retry(&self.ledger).await;
        (!self.deferred.is_empty()).then_some(deferred::RETRY_PAUSE)
    }

    /// Tries until the batch is applied, or gives `None` if `shutdown` comes during an outage.
    pub(crate) async fn apply(
        &mut self,
        batch: &Batch<'_>,
        shutdown: &CancellationToken,
    ) -> Option<()> {
        let began = Instant::now();
        let (mut places, mut claims, mut faults) = (Vec::new(), Vec::new(), Vec::new());
        for (place, content) in batch.contents().enumerate() {
            match content {
                Content::Reservation(claim) => {
                    places.push(place);
                    claims.push(traced(claim));
                }
                Content::OtherEvent => {}
                Content::Faulty(fault) => faults.push((place, fault)),
            }
        }

        let (topic, group) = (self.kafka.topic(Topic::Orders), self.kafka.group().to_owned());
        let traces = claims.iter_mut().map(|claim| &mut claim.trace);
        let mut spans =
            BatchSpans::enter(Operation::Process { topic: &topic, group: &group }, traces);
        for (index, outcome) in self.confirm(&claims, shutdown).await? {
            let (claim, (partition, offset)) = (&claims[index], batch.position(places[index]));
            spans.note_position(index, partition, offset);
            spans.note(index, "messaging.message.id", || claim.order.to_string());
            if let Confirmation::Confirmed { waited } = outcome {
                metrics().confirmed(&claim.voucher, waited.as_secs_f64());
            } else if let Some(fault) = fault(&outcome) {
                spans.fail_member(index, || fault.detail.clone());
                faults.push((places[index], fault));
            }
        }

        // A fault's detail is not logged, because it may quote the message and its user id.
        if let Some((place, Fault { reason, .. })) = faults.first() {
            while self.send_to_dead_letters(batch, &faults).await.is_err() {
                shutdown.run_until_cancelled(tokio::time::sleep(RETRY_PAUSE)).await?;
            }
            faults.iter().for_each(|(_, fault)| metrics().dead_letters(fault.reason.as_str(), 1));
            let trace_id =
                places.binary_search(place).ok().map(|index| trace_id(&claims[index].trace));
            let (count, reason) = (faults.len(), reason.as_str());
            tracing::error!(count, reason, trace_id, "made dead letters; see `seckill dlq list`");
        }
        metrics().processed(&topic, &group, batch.count(), began.elapsed());
        Some(())
    }

    /// The outcome of each claim that was not deferred, with its index.
    async fn confirm(
        &mut self,
        claims: &[Claim],
        shutdown: &CancellationToken,
    ) -> Option<Vec<(usize, Confirmation)>> {
        let (mut outcomes, mut most) = (Vec::with_capacity(claims.len()), claims.len());
        let mut left: Vec<usize> = (0..claims.len()).collect();
        loop {
            left.retain(|&index| !self.deferred.take(&claims[index]));
            let Some(&first) = left.first() else { return Some(outcomes) };
            let mut attempt: Vec<Claim> =
                left.iter().take(most).map(|&index| claims[index].clone()).collect();
            metrics().batch(Stage::Consumer, attempt.len());
            let traces = attempt.iter_mut().map(|claim| &mut claim.trace);
            let mut spans =
                BatchSpans::enter(Operation::PostgresTransaction("INSERT orders outbox"), traces);
            // One locked voucher is no failure of the consumer, and must not make it unready.
            let step = async {
                match self.ledger.confirm(&attempt).await {
                    Err(seckill_ledger::Error::Locked(vouchers)) => Ok(Err(vouchers)),
                    result => result.map(Ok),
                }
            };
            let result = self.confirming.step(Some(&claims[first].trace), step).await;
            spans.record(&result);
            drop(spans);
            match result {
                Ok(Ok(confirmed)) => outcomes.extend(left.drain(..confirmed.len()).zip(confirmed)),
                Ok(Err(locked)) => self.deferred.note_locked(locked),
                Err(_) => {
                    // On a slow Postgres the batch may be too large ever to meet its deadline.
                    most = (most / 2).max(SMALLEST_RETRY);
                    shutdown.run_until_cancelled(tokio::time::sleep(RETRY_PAUSE)).await?;
                }
            }
        }
    }

    async fn send_to_dead_letters(
        &mut self,
        batch: &Batch<'_>,
        faults: &[(usize, Fault)],
    ) -> Result<(), seckill_events::Error> {
        let attempt = async {
            let producer = self.producer.take().map_or_else(|| self.kafka.producer(), Ok)?;
            let result = producer.send_to_dead_letters(batch, faults).await;
            match result {
                Ok(()) => self.producer = Some(producer),
                Err(_) => producer.close().await,
            }
            result
        };
        self.dead_letters.step(None, attempt).await
    }
}
