//! The REST API. It cannot reach Kafka: whatever it has to tell goes through the outbox.

mod absence;
mod auth;
mod batch;
mod capacity;
mod catalog;
mod changes;
mod codes;
mod idle;
mod input;
mod lookup;
mod openapi;
mod problem;
mod reads;
mod request;
mod routes;
mod sale;
mod server;
mod settings;
mod throttle;
mod voucher_pages;
mod workers;

use std::{sync::Arc, time::Duration};

use seckill_domain::{deadlines, line::drand::Chain};
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Health, Need};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub use auth::{ClaimName, STORE_SCOPE, Signer, StaffSettings, TokenSettings};
pub use openapi::openapi_json;
pub use routes::check_new_voucher;
pub use server::listen;
pub use settings::{DrandChain, InvalidSettings, Settings, listen_address};

const PROBE_PAUSE: Duration = Duration::from_secs(1);
const BUYERS_CONNECTIONS: usize = 4;
const EDIT_CONNECTIONS: usize = 4;

/// What the handlers share.
struct Shared {
    /// For the reads of staff, which may be large.
    ledger: Ledger,
    /// For what an admin changes, such as a halt. It must get through whatever is being read.
    edits: Ledger,
    /// For the reads that any buyer can cause.
    for_buyers: Ledger,
    stock: Stock,
    egress: seckill_egress::Settings,
    absence: absence::Absence,
    auth: auth::Authenticator,
    blocks: auth::Blocks,
    catalog: catalog::Catalog,
    changes: changes::Changes,
    codes: codes::Codes,
    reads: reads::Reads,
    sale: sale::Sale,
    drand: Chain,
    stats: routes::StatsReader,
    throttle: throttle::Throttle,
    tills: auth::Tills,
}

impl Shared {
    /// The ledger, with the caller named in the history and the events of what it changes.
    fn ledger_of(&self, caller: &auth::Caller) -> Ledger {
        self.edits.acting_as(caller.actor())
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
    let mut workers = workers::Workers {
        tasks: JoinSet::new(),
        health: health.clone(),
        shutdown: shutdown.clone(),
    };
    let throttle = throttle::Throttle::default();
    let for_buyers = ledger.with_own_pool(BUYERS_CONNECTIONS);
    // Every payment and every till depends on these reads, which wait for no lock and no standby.
    let for_powers = ledger.with_own_pool(1);
    let app = Arc::new(Shared {
        absence: absence::Absence::start(for_powers.clone(), &mut workers),
        auth: auth::Authenticator::start(settings, &mut workers)?,
        blocks: auth::Blocks::start(for_powers.clone(), &mut workers),
        catalog: catalog::Catalog::start(&for_buyers, ledger.with_own_pool(1), &mut workers),
        changes: changes::Changes::start(settings, &ledger, &stock, &mut workers),
        codes: codes::Codes::start(&for_buyers, &for_powers, &mut workers),
        reads: reads::Reads::start(&for_buyers, &for_powers, &mut workers),
        sale: sale::Sale::start(settings, &ledger, &stock, &throttle, &mut workers),
        drand: settings.drand.chain(),
        egress: settings.egress.clone(),
        stats: routes::StatsReader::new(),
        throttle,
        tills: auth::Tills::start(for_powers, for_buyers.clone(), &mut workers),
        edits: ledger.with_own_pool(ledger.pool_size().min(EDIT_CONNECTIONS)),
        for_buyers,
        ledger: ledger.clone(),
        stock,
    });
    let postgres = workers.monitor("postgres", Need::Required);
    // The probe has its own connection, so that no crowd of requests makes the api unready.
    let ledger = ledger.with_own_pool(1);
    workers.tasks.spawn(async move {
        let probe = || async { ledger.heartbeat().await.map(|()| deadlines::HEARTBEAT) };
        while postgres.turn(&CancellationToken::new(), probe()).await {}
    });
    let router = routes::router(app, settings.cors()?);
    let serving = server::serve(listener, router, settings.clone(), shutdown);
    Ok(async move {
        tokio::select! {
            () = serving => {}
            // The api needs all its workers, so it stops if one panics.
            _ = workers.tasks.join_all() => {}
        }
    })
}
