//! One round: rows of distinct keys go to Kafka, and exactly the acknowledged ones leave the outbox.

use std::time::{Duration, Instant};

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
        let (mut of_orders, mut of_vouchers) = (Vec::with_capacity(rows.len()), Vec::new());
        for OutboxRow { id, key, event, .. } in rows {
            match event {
                Some(event) if event.kind.topic() == Topic::Orders => of_orders.push((id, event)),
                Some(event) => of_vouchers.push((id, event)),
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
        let (to_orders, to_vouchers) = tokio::join!(
            send(&mut of_orders, kafka, producer),
            send(&mut of_vouchers, kafka, producer)
        );

        let (mut acknowledged, mut refused) = (Vec::new(), Vec::new());
        let sent =
            of_orders.into_iter().zip(to_orders).chain(of_vouchers.into_iter().zip(to_vouchers));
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
            key,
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
        spans.note(index, "messaging.kafka.message.key", || event.key.clone());
        spans.note(index, "cloudevents.event_type", || event.type_name().into());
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
