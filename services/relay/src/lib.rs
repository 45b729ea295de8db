//! The relay publishes the outbox to Kafka: every event at least once, and each key's in order.
//!
//! Rows are sharded by key, and a relay reads a shard only under its advisory lock, so any number of
//! relays may run. A row is deleted only after Kafka has acknowledged it.

mod pass;
mod publish;
mod upkeep;

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use seckill_domain::Topic;
use seckill_events::{Kafka, Producer};
use seckill_ledger::{Ledger, SHARDS};
use seckill_telemetry::{Health, Monitor, Need, metrics};
use tokio_util::sync::CancellationToken;

use crate::{pass::Pass, upkeep::Vacuum};

/// After a pass, the relay rests in proportion to the time that the pass took. In a rush that lets a large
/// batch gather, which costs the broker little more than a small one. A lone event is hardly delayed.
const REST_FACTOR: u32 = 2;
const LONGEST_REST: Duration = Duration::from_millis(30);
/// While the outbox stays empty, the pauses between polls grow from the first to the second.
const SHORTEST_PAUSE: Duration = Duration::from_millis(5);
const IDLE_PAUSE: Duration = Duration::from_millis(80);
/// An api in the same process wakes the relay, so polls only find what other processes have written.
const IDLE_PAUSE_BESIDE_API: Duration = Duration::from_millis(250);

#[derive(Debug, Clone, clap::Args)]
#[group(id = "relay")]
#[command(next_help_heading = "Relay")]
pub struct Settings {
    /// Most of the outbox's 16 shards that one relay takes at a time. Lower it to make several relays
    /// share the work; at 16 the others stand by
    #[arg(long, env = "SECKILL_RELAY_SHARDS", default_value_t = 16, value_name = "N",
          value_parser = clap::value_parser!(u8).range(1..=i64::from(SHARDS)))]
    pub relay_shards: u8,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] seckill_ledger::Error),
    #[error(transparent)]
    Kafka(#[from] seckill_events::Error),
}

/// Runs until `shutdown`, and then finishes the page in hand. In a process that also runs the api, the
/// relay polls less often when idle.
pub fn start(
    is_beside_api: bool,
    settings: &Settings,
    ledger: Ledger,
    kafka: Kafka,
    health: &Health,
    shutdown: CancellationToken,
) -> Result<impl Future<Output = ()> + use<>, Error> {
    let idle_pause = if is_beside_api { IDLE_PAUSE_BESIDE_API } else { IDLE_PAUSE };
    for topic in Topic::OF_EVENTS {
        metrics().sent(&kafka.topic(topic), 0, None);
    }
    let vacuum = Arc::new(Vacuum::default());
    let topics = upkeep::keep_topics(
        kafka.clone(),
        kafka.inspector()?,
        health.monitor("relay", "kafka", Need::Required),
        shutdown.clone(),
    );
    let vacuuming =
        Arc::clone(&vacuum).run(ledger.clone(), health.monitor("relay", "vacuum", Need::Optional));
    let raising =
        upkeep::raise_floor(ledger.clone(), health.monitor("relay", "floor", Need::Optional));
    let probing =
        upkeep::watch_postgres(ledger.clone(), health.monitor("relay", "postgres", Need::Optional));
    let monitor = health.monitor("relay", "publish", Need::Required);
    let mut relay = Relay {
        ledger,
        kafka,
        vacuum,
        partitions: health.monitor("relay", "partitions", Need::Optional),
        producer: None,
        pass: None,
        shards: (0..SHARDS).collect(),
        most_shards: settings.relay_shards.into(),
        idle_pause,
        pauses: pauses(idle_pause),
        expects_events: false,
    };
    Ok(async move {
        let publishing = async { while monitor.turn(&shutdown, relay.step()).await {} };
        let upkeep = shutdown
            .run_until_cancelled(async { tokio::join!(topics, vacuuming, raising, probing) });
        tokio::join!(publishing, upkeep);
    })
}

struct Relay {
    ledger: Ledger,
    kafka: Kafka,
    vacuum: Arc<Vacuum>,
    /// Fails while events wait for a partition that has no leader.
    partitions: Monitor,
    producer: Option<Producer>,
    /// The pass under way. An error of Postgres drops it, since its cursor may then be wrong.
    pass: Option<Pass>,
    /// In the order in which the next pass asks for them.
    shards: Vec<i32>,
    most_shards: usize,
    idle_pause: Duration,
    pauses: ExponentialBackoff,
    /// Whether the outbox is so likely to have events that the next pass need not poll first.
    expects_events: bool,
}

impl Relay {
    /// Publishes one page, and says how long to rest.
    async fn step(&mut self) -> Result<Duration, Error> {
        let producer = self.producer.take().map_or_else(|| self.kafka.producer(), Ok)?;
        let result = self.publish_page(&producer).await;
        match result {
            Err(Error::Kafka(_)) => producer.close().await,
            _ => self.producer = Some(producer),
        }
        result
    }

    async fn publish_page(&mut self, producer: &Producer) -> Result<Duration, Error> {
        let mut pass = match self.pass.take() {
            Some(pass) => pass,
            None => {
                let mut newest = None;
                if !std::mem::take(&mut self.expects_events) || self.most_shards < SHARDS as usize {
                    newest = self.ledger.newest_outbox_id().await?;
                    if newest.is_none() {
                        self.partitions.record(None, &Ok::<_, Error>(()));
                        return Ok(self.wait_for_events().await);
                    }
                }
                self.shards.rotate_left(self.most_shards);
                Pass::new(newest, self.shards.clone())
            }
        };
        let began = Instant::now();
        let page = pass.publish_page(&self.ledger, self.most_shards, &self.kafka, producer).await?;
        self.vacuum.count(page.published);
        if page.published > 0 {
            self.pauses = pauses(self.idle_pause);
        }
        if !page.more {
            self.partitions.record(None, &pass.leaderless.take().map_or(Ok(()), Err));
        }
        // An outage may be one partition's alone, so the pass goes on to the rows behind it.
        self.pass = Some(pass).filter(|pass| page.more && pass.has_bound());
        self.expects_events = page.published > 1 && !page.more;
        let rest = (began.elapsed() * REST_FACTOR).min(LONGEST_REST);
        match page.outage {
            Some(error) => Err(error.into()),
            None if page.more => Ok(Duration::ZERO),
            None if page.published == 0 => {
                tokio::time::sleep(rest).await;
                Ok(self.wait_for_events().await)
            }
            None => Ok(rest),
        }
    }

    /// Waits until the next poll is due, or until this process commits an event. No rest has to follow.
    async fn wait_for_events(&mut self) -> Duration {
        let pause = self.pauses.next().unwrap_or(self.idle_pause);
        self.expects_events = tokio::time::timeout(pause, self.ledger.appended()).await.is_ok();
        Duration::ZERO
    }
}

fn pauses(idle_pause: Duration) -> ExponentialBackoff {
    let growing = ExponentialBuilder::new().with_min_delay(SHORTEST_PAUSE).with_factor(1.5);
    growing.with_max_delay(idle_pause).without_max_times().build()
}
