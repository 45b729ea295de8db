//! The reconciler mends what a crash or an outage leaves behind, does the work that falls due with
//! time, and measures the whole pipeline.
//!
//! Each of its tasks is safe to run twice at once, so it needs no leader, and each is a loop of its
//! own, so that an outage of one server holds up only the tasks that need it.

mod call_off;
mod drand;
mod expire;
mod forget;
mod line;
mod loss;
mod measure;
mod mend;
mod purge;
mod rebuild;
mod resend;
mod tidy;
mod webhooks;

use futures_util::{FutureExt, future::join_all};
use seckill_domain::{deadlines, line::drand::Chain};
use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Health, Need};
use tokio_util::sync::CancellationToken;

pub use drand::Settings;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Ledger(#[from] seckill_ledger::Error),
    #[error(transparent)]
    Stock(#[from] seckill_stock::Error),
    #[error(transparent)]
    Kafka(#[from] seckill_events::Error),
    #[error(transparent)]
    Drand(#[from] drand::FetchError),
}

/// Runs until `shutdown`. A step that is cut short then is rolled back, and another reconciler
/// repeats it.
pub fn start(
    settings: &Settings,
    chain: Chain,
    ledger: Ledger,
    stock: Stock,
    kafka: &Kafka,
    health: &Health,
    shutdown: CancellationToken,
) -> Result<impl Future<Output = ()> + use<>, Error> {
    let inspector = kafka.inspector()?;
    let monitor = |task, need| health.monitor("reconciler", task, need);
    let (expiring, measuring) =
        (monitor("expire", Need::Required), monitor("measure", Need::Optional));
    let (rebuilding, resending) =
        (monitor("redis", Need::Optional), monitor("resend", Need::Optional));
    let (lagging, probing) =
        (monitor("kafka", Need::Optional), monitor("postgres", Need::Optional));
    let (checking, kafka) = (monitor("loss_check", Need::Optional), kafka.clone());
    let (purging, calling_off) =
        (monitor("purge", Need::Optional), monitor("call_off", Need::Optional));
    let tidying = monitor("tidy", Need::Optional);
    let (serving, drawing) = (monitor("line", Need::Optional), monitor("draw", Need::Optional));
    let (fetching, forgetting) =
        (monitor("drand", Need::Optional), monitor("forget", Need::Optional));
    let (rounds, mut forgotten_up_to) = (drand::Rounds::new(settings, chain), None);
    let mut rebuilder = rebuild::Rebuilder::new(ledger.clone(), stock.clone());
    let mut resender = resend::Resender::new(ledger.clone(), inspector.clone());
    let mut surveyor = measure::Surveyor::new(ledger.clone());
    let watching = monitor("webhooks", Need::Optional);
    let mut watcher = webhooks::Watcher::new(ledger.clone(), kafka.clone());
    let mut expirer = expire::Expirer::new(ledger.clone(), stock.clone());
    Ok(async move {
        let stop = &shutdown;
        let probe = || async { ledger.probe().await.map(|()| deadlines::HEARTBEAT) };
        // Boxed, as together they are too large for a thread's stack in a debug build.
        let tasks = join_all([
            async { while checking.turn(stop, loss::step(&ledger, &stock, &kafka)).await {} }
                .boxed(),
            async { while rebuilding.turn(stop, rebuilder.step()).await {} }.boxed(),
            async { while expiring.turn(stop, expirer.step()).await {} }.boxed(),
            async { while serving.turn(stop, line::serve(&ledger, &stock)).await {} }.boxed(),
            async { while drawing.turn(stop, line::draw(&ledger, &stock, &rounds)).await {} }
                .boxed(),
            async { while fetching.turn(stop, rounds.step(&ledger)).await {} }.boxed(),
            async {
                while forgetting.turn(stop, forget::step(&ledger, &mut forgotten_up_to)).await {}
            }
            .boxed(),
            async { while calling_off.turn(stop, call_off::step(&ledger)).await {} }.boxed(),
            async { while resending.turn(stop, resender.step()).await {} }.boxed(),
            async { while purging.turn(stop, purge::step(&ledger, &stock)).await {} }.boxed(),
            async { while tidying.turn(stop, tidy::step(&ledger)).await {} }.boxed(),
            async { while measuring.turn(stop, surveyor.step()).await {} }.boxed(),
            async { while lagging.turn(stop, measure::lag(&inspector)).await {} }.boxed(),
            async { while watching.turn(stop, watcher.step()).await {} }.boxed(),
            async { while probing.turn(stop, probe()).await {} }.boxed(),
        ]);
        stop.run_until_cancelled(tasks).await;
    })
}
