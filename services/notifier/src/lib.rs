//! The notifier delivers events to the shop's webhooks.
//!
//! It reads Kafka as any other team would, so the sale never waits for it. Each endpoint is served by a task of
//! its own, in one of any number of notifiers. With no endpoint, it only asks Postgres for one now and then.

mod courier;
mod send;

use std::time::Duration;

use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_telemetry::{Health, Monitor, Need};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

const CLAIM_PAUSE: Duration = Duration::from_secs(1);
/// Leaves other notifiers the time to take some of the endpoints.
const NEXT_CLAIM_PAUSE: Duration = Duration::from_millis(100);
const PROBE_PAUSE: Duration = Duration::from_secs(2);

#[derive(Debug, Clone, clap::Args)]
#[group(id = "notifier")]
#[command(next_help_heading = "Webhooks")]
pub struct Settings {
    /// Requests that may be under way to one endpoint
    #[arg(long, env = "SECKILL_WEBHOOK_CONCURRENCY", default_value_t = 16, value_name = "N",
          value_parser = clap::value_parser!(u16).range(1..=256))]
    pub webhook_concurrency: u16,

    /// How long an endpoint may take to answer
    #[arg(long, env = "SECKILL_WEBHOOK_TIMEOUT_SECONDS", default_value_t = 15, value_name = "SECONDS",
          value_parser = clap::value_parser!(u64).range(1..=60))]
    pub webhook_timeout_seconds: u64,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Ledger(#[from] seckill_ledger::Error),
    #[error(transparent)]
    Kafka(#[from] seckill_events::Error),
    #[error("an endpoint's stored URL cannot be read")]
    Url,
    #[error("cannot set up an HTTP client")]
    Client(#[from] reqwest::Error),
}

/// What the couriers of one process share.
#[derive(Clone)]
struct Shared {
    settings: Settings,
    egress: seckill_egress::Settings,
    ledger: Ledger,
    kafka: Kafka,
    /// An endpoint's own failures are not the notifier's, and are not reported here.
    delivering: Monitor,
    shutdown: CancellationToken,
}

/// Runs until `shutdown`, and then hands its endpoints back.
pub fn start(
    settings: Settings,
    egress: seckill_egress::Settings,
    ledger: Ledger,
    kafka: Kafka,
    health: &Health,
    shutdown: CancellationToken,
) -> impl Future<Output = ()> + use<> {
    let probing = health.monitor("notifier", "postgres", Need::Required);
    let claiming = health.monitor("notifier", "claim", Need::Required);
    let delivering = health.monitor("notifier", "deliver", Need::NoFailure);
    let shared = Shared { settings, egress, ledger, kafka, delivering, shutdown };
    async move {
        let (stop, mut couriers) = (&shared.shutdown, JoinSet::new());
        let probe = || async { shared.ledger.probe().await.map(|()| PROBE_PAUSE) };
        let tasks = async {
            tokio::join!(async { while probing.turn(stop, probe()).await {} }, async {
                while claiming.turn(stop, claim(&shared, &mut couriers)).await {}
            })
        };
        stop.run_until_cancelled(tasks).await;
        couriers.join_all().await;
    }
}

async fn claim(shared: &Shared, couriers: &mut JoinSet<()>) -> Result<Duration, Error> {
    while let Some(ended) = couriers.try_join_next() {
        ended.expect("a courier has crashed");
    }
    let Some(claimed) = shared.ledger.claim_webhook().await? else {
        if couriers.is_empty() {
            shared.delivering.record(None, &Ok::<(), Error>(()));
        }
        return Ok(CLAIM_PAUSE);
    };
    let shared = shared.clone();
    couriers.spawn(async move {
        if let failed @ Err(_) = courier::serve(&shared, claimed).await {
            shared.delivering.record(None, &failed);
        }
    });
    Ok(NEXT_CLAIM_PAUSE)
}
