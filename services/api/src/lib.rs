//! The REST API. It cannot reach Kafka: whatever it has to tell goes through the outbox.

mod auth;
mod catalog;
mod entry_watch;
mod idle;
mod input;
mod lookup;
mod openapi;
mod order_watch;
mod problem;
mod request;
mod routes;
mod sale;
mod server;
mod settings;
mod throttle;

use std::{sync::Arc, time::Duration};

use seckill_domain::deadlines;
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Health, Need};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub use auth::{ClaimName, Signer, StaffSettings, TokenSettings};
pub use openapi::openapi_json;
pub use routes::check_new_voucher;
pub use server::listen;
pub use settings::{InvalidSettings, Settings, listen_address};

const PROBE_PAUSE: Duration = Duration::from_secs(1);

/// What the handlers share.
struct Shared {
    ledger: Ledger,
    stock: Stock,
    auth: auth::Authenticator,
    catalog: catalog::Catalog,
    orders: order_watch::OrderWatch,
    entries: entry_watch::EntryWatch,
    draws: routes::DrawRecords,
    sale: sale::Sale,
    guesses: auth::Guesses,
    stats: routes::StatsReader,
    throttle: throttle::Throttle,
}

impl Shared {
    /// The ledger, with the caller named in the history and the events of what it changes.
    fn ledger_of(&self, caller: &auth::Caller) -> Ledger {
        self.ledger.acting_as(caller.actor())
    }

    /// Fails until `seckill migrate --finish` has run. Until then, processes of release 0.1 may
    /// still be running, and they would mishandle what the new features store.
    async fn require_finished_upgrade(&self) -> Result<(), problem::Problem> {
        match self.ledger.upgrade_is_finished().await? {
            true => Ok(()),
            false => Err(problem::Code::UpgradeInProgress.because(
                "once no process of the earlier release is left, run `seckill migrate --finish`",
            )),
        }
    }
}

type App = Arc<Shared>;

/// Serves until `shutdown`, and then answers every request that it has read.
pub fn start(
    settings: &Settings,
    listener: tokio::net::TcpListener,
    ledger: Ledger,
    stock: Stock,
    health: &Health,
    shutdown: CancellationToken,
) -> Result<impl Future<Output = ()> + use<>, InvalidSettings> {
    let mut workers = JoinSet::new();
    let throttle = throttle::Throttle::default();
    let app = Arc::new(Shared {
        auth: auth::Authenticator::start(settings, health, &mut workers)?,
        catalog: catalog::Catalog::start(&ledger, health, &mut workers),
        orders: order_watch::OrderWatch::start(&ledger, health, &mut workers, shutdown.clone()),
        entries: entry_watch::EntryWatch::start(&ledger, health, &mut workers, shutdown.clone()),
        draws: routes::DrawRecords::start(&ledger, health, &mut workers),
        sale: sale::Sale::start(settings, &ledger, &stock, &throttle, health, &mut workers),
        guesses: auth::Guesses::new(),
        stats: routes::StatsReader::new(),
        throttle,
        ledger: ledger.clone(),
        stock,
    });
    let postgres = health.monitor("api", "postgres", Need::Required);
    // The probe has its own connection, so that cancels which wait for a lock and fill the shared
    // pool do not make the api unready.
    let ledger = ledger.with_own_pool(1);
    workers.spawn(async move {
        let probe = || async { ledger.heartbeat().await.map(|()| deadlines::HEARTBEAT) };
        while postgres.turn(&CancellationToken::new(), probe()).await {}
    });
    let router = routes::router(app, settings.cors()?);
    let serving = server::serve(listener, router, settings.clone(), shutdown);
    Ok(async move {
        tokio::select! {
            () = serving => {}
            // The workers never end, unless one panics. The api needs all of them, so it then stops
            // too.
            _ = workers.join_all() => {}
        }
    })
}
