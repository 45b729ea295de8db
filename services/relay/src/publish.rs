//! One round: rows of distinct keys go to Kafka, and exactly the acknowledged ones leave the outbox.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use seckill_domain::{Event, Topic};
use seckill_events::{Delivery, Kafka, Producer};
use seckill_ledger::{OutboxLock, OutboxRow};
use seckill_telemetry::{BatchSpans, Operation, Stage, chain, metrics, trace_id};

/// How long a round spends on sending refused events one by one.
const SINGLES_TIME: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Round {
    pub published: usize,
    pub unpublished_keys: Vec<String>,
    pub outage: Option<seckill_events::Error>,
    /// Names a partition whose events were left for later. It is no reason to stop.
    pub leaderless: Option<seckill_events::Error>,
}

impl Round {
    pub(crate) async fn publish(
        rows: Vec<OutboxRow>,
        lock: &OutboxLock,
        kafka: &Kafka,
        producer: &Producer,
    ) -> Result<Self, seckill_ledger::Error> {
        let mut round = Self::default();
        let mut by_topic = Topic::ALL.map(|_| Vec::new());
        for OutboxRow { id, key, event, .. } in rows {
            match event {
                Some(event) => by_topic[event.kind.topic() as usize].push((id, event)),
                None => {
                    round
                        .park(
                            lock,
                            id,
                            key,
                            None,
                            "this release knows no topic for the event's type",
                        )
                        .await?
                }
            }
        }
        let deliveries =
            join_all(by_topic.iter_mut().map(|rows| send(rows, kafka, producer))).await;

        let (mut acknowledged, mut refused) = (Vec::new(), Vec::new());
        let sent = by_topic.into_iter().flatten().zip(deliveries.into_iter().flatten());
        for ((id, event), delivery) in sent {
            match delivery {
                Delivery::Acknowledged { .. } => acknowledged.push(id),
                Delivery::Refused(_) => refused.push((id, event)),
                Delivery::Failed(error) => round.fail(event, error),
            }
        }
        round.delete(lock, &acknowledged).await?;
        round.retry_singly(refused, lock, kafka, producer).await?;
        Ok(round)
    }

    /// A broker refuses a whole batch for one message in it, so only an event that is refused on
    /// its own is parked.
    async fn retry_singly(
        &mut self,
        refused: Vec<(i64, Event)>,
        lock: &OutboxLock,
        kafka: &Kafka,
        producer: &Producer,
    ) -> Result<(), seckill_ledger::Error> {
        let deadline = Instant::now() + SINGLES_TIME;
        for mut row in refused {
            if self.outage.is_some() || Instant::now() > deadline {
                self.unpublished_keys.push(row.1.key);
                continue;
            }
            let delivery = send(std::slice::from_mut(&mut row), kafka, producer).await.remove(0);
            let (id, event) = row;
            match delivery {
                Delivery::Acknowledged { .. } => self.delete(lock, &[id]).await?,
                Delivery::Refused(why) => {
                    self.park(lock, id, event.key, Some(trace_id(&event.trace)), &why).await?
                }
                Delivery::Failed(error) => self.fail(event, error),
            }
        }
        Ok(())
    }

    async fn delete(
        &mut self,
        lock: &OutboxLock,
        ids: &[i64],
    ) -> Result<(), seckill_ledger::Error> {
        self.published += ids.len();
        lock.delete(ids).await
    }

    async fn park(
        &mut self,
        lock: &OutboxLock,
        id: i64,
        key: String,
        trace_id: Option<&str>,
        reason: &str,
    ) -> Result<(), seckill_ledger::Error> {
        tracing::error!(
            outbox_id = id,
            key = without_user(&key),
            reason,
            trace_id,
            "parked an event; see `seckill dlq list`"
        );
        self.unpublished_keys.push(key);
        lock.park(id, reason).await
    }

    fn fail(&mut self, event: Event, error: seckill_events::Error) {
        self.unpublished_keys.push(event.key);
        match error {
            seckill_events::Error::Leaderless { .. } => self.leaderless = Some(error),
            _ => self.outage = Some(error),
        }
    }
}

/// An entry's key ends in a user's id, which no erasure could take out of a log or a trace.
fn without_user(key: &str) -> &str {
    key.split_once(':').map_or(key, |(voucher, _)| voucher)
}

/// Sends events of one topic. Each attempt is a span under the one that wrote the row, and the
/// message carries that attempt's context.
async fn send(rows: &mut [(i64, Event)], kafka: &Kafka, producer: &Producer) -> Vec<Delivery> {
    let Some((_, first)) = rows.first() else { return Vec::new() };
    let topic = kafka.topic(first.kind.topic());
    let traces = rows.iter_mut().map(|(_, event)| &mut event.trace);
    let mut spans = BatchSpans::enter(Operation::Send { topic: &topic }, traces);
    let events: Vec<&Event> = rows.iter().map(|(_, event)| event).collect();
    let deliveries = producer.send(&events).await;

    let mut failed = 0;
    for (index, (event, delivery)) in events.iter().zip(&deliveries).enumerate() {
        spans.note(index, "messaging.message.id", || event.id.to_string());
        spans.note(index, "messaging.kafka.message.key", || without_user(&event.key).into());
        spans.note(index, "cloudevents.event_type", || event.kind.as_str().into());
        match delivery {
            Delivery::Acknowledged { partition, offset } => {
                spans.note_position(index, *partition, *offset)
            }
            Delivery::Refused(why) => spans.fail_member(index, || why.clone()),
            Delivery::Failed(error) => spans.fail_member(index, || chain(error)),
        }
        failed += usize::from(!matches!(delivery, Delivery::Acknowledged { .. }));
    }
    metrics().batch(Stage::Relay, events.len());
    metrics().sent(&topic, events.len() - failed, None);
    metrics().sent(&topic, failed, Some("not_acknowledged"));
    deliveries
}
