//! Starts one role or all of them, with their telemetry and the operators' port, and stops them.

mod args;
mod watch;

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use anyhow::{Context, anyhow, bail};
use seckill_console::USUAL_ADDRESS;
use seckill_domain::{Namespace, line::drand::Chain};
use seckill_events::Kafka;
use seckill_ledger::{Ledger, SchemaState};
use seckill_stock::Stock;
use seckill_telemetry::{Health, Monitor, Need, Telemetry};
use secrecy::SecretString;
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

pub use self::args::{
    ApiArgs, ConsumerArgs, NotifierArgs, OpsArgs, ReconcilerArgs, RelayArgs, ServeArgs,
};
use crate::{exit::Verdict, servers, signals};

/// Short, since it is part of the pause in an upgrade.
const SCHEMA_RETRY: Duration = Duration::from_millis(100);

enum Role {
    Api(Box<seckill_api::Settings>, seckill_stock::Settings),
    Relay(seckill_relay::Settings, seckill_events::Settings),
    Consumer(seckill_events::Settings),
    Reconciler(
        seckill_stock::Settings,
        seckill_events::Settings,
        Box<(seckill_reconciler::Settings, Chain)>,
    ),
    Notifier(seckill_notifier::Settings, seckill_egress::Settings, seckill_events::Settings),
    /// For the api of the same process, with that api's shared secret.
    Console(Box<seckill_console::Settings>, Option<SecretString>),
}

/// The roles of one process.
pub struct Roles {
    command: &'static str,
    roles: Vec<Role>,
    postgres: seckill_ledger::Settings,
    ops: OpsArgs,
}

/// Roles at work.
pub struct Running {
    pub api_address: Option<SocketAddr>,
    pub console_address: Option<SocketAddr>,
    pub ops_address: SocketAddr,
    health: Health,
    ledger: Ledger,
    tasks: JoinSet<()>,
    telemetry: Telemetry,
    shutdown: CancellationToken,
}

impl Roles {
    pub async fn run(self, namespace: &Namespace) -> anyhow::Result<Verdict> {
        self.start(namespace, signals::shutdown_on_signal()?).await?.finish().await
    }

    /// Waits for Postgres and for this release's schema. The other servers may come later.
    pub async fn start(
        self,
        namespace: &Namespace,
        shutdown: CancellationToken,
    ) -> anyhow::Result<Running> {
        // Bad settings are refused before any wait.
        let ledger = Ledger::new(&self.postgres, namespace)?;
        self.roles.iter().try_for_each(Role::check)?;
        // Each reads the system's certificates, which must not be part of the pause in an upgrade.
        let mut ledgers = Vec::new();
        for _ in &self.roles {
            ledgers.push(Ledger::new(&self.postgres, namespace)?.beside(&ledger));
        }
        let (telemetry, health) =
            (Telemetry::start(&format!("seckill-{}", self.command))?, Health::default());
        let starting = health.monitor(self.command, "start", Need::Required);
        let ops = self.ops.listen().await?;
        let ops_address = announce("ops", &ops)?;
        seckill_telemetry::serve_ops(ops, &health, &telemetry, &shutdown);
        let mut running = Running {
            api_address: None,
            console_address: None,
            ops_address,
            health,
            ledger: ledger.clone(),
            tasks: JoinSet::new(),
            telemetry,
            shutdown,
        };

        let schema = running.shutdown.run_until_cancelled(await_schema(&ledger, &starting));
        let Some(schema) = schema.await else { return Ok(running) };
        servers::require_current(schema?, namespace)?;
        // It shares its hosts with a role, and so follows that role to a new primary.
        running.ledger = ledgers[0].with_own_pool(1);
        self.watch_servers(namespace, &running)?;
        let names = self.roles.iter().filter_map(Role::name_in_roll_call).collect();
        for (role, ledger) in self.roles.into_iter().zip(ledgers) {
            role.start(ledger, namespace, &mut running).await?;
        }
        watch::roles(running.ledger.clone(), names, &running.health);
        starting.record(None, &Ok::<(), std::convert::Infallible>(()));
        Ok(running)
    }

    fn watch_servers(&self, namespace: &Namespace, running: &Running) -> anyhow::Result<()> {
        let Running { ledger, health, .. } = running;
        watch::postgres(ledger.clone(), self.command, health);
        if let Some(redis) = self.roles.iter().find_map(Role::redis) {
            watch::redis(redis, namespace, health);
        }
        if let Some(kafka) = self.roles.iter().find_map(Role::kafka) {
            watch::kafka(Kafka::new(kafka, namespace)?, health);
        }
        // These count nothing by voucher.
        if !matches!(self.roles[..], [Role::Relay(..) | Role::Notifier(..)]) {
            watch::next_sales(ledger.clone());
        }
        Ok(())
    }
}

/// Waits while Postgres is down, and while the schema awaits `seckill migrate`. It fails if
/// Postgres is unfit for a sale.
async fn await_schema(ledger: &Ledger, starting: &Monitor) -> anyhow::Result<SchemaState> {
    loop {
        let look = async { Ok((ledger.findings().await?.refusal, ledger.schema_state().await?)) };
        let looked: Result<_, seckill_ledger::Error> = look.await;
        match looked {
            Ok((Some(unfit), _)) => return Err(unfit.into()),
            Ok((_, SchemaState::Older { found, needed })) => {
                let reason = format!(
                    "the schema is at version {found} and this release needs {needed}; \
                     waiting for `seckill migrate`"
                );
                starting.record(None, &Err::<(), _>(std::io::Error::other(reason)));
            }
            Err(error) if error.is_transient() => starting.record(None, &Err::<(), _>(error)),
            result => return Ok(result?.1),
        }
        tokio::time::sleep(SCHEMA_RETRY).await;
    }
}

impl Role {
    /// An api is known by its heartbeat instead, and a notifier by its endpoints.
    fn name_in_roll_call(&self) -> Option<&'static str> {
        match self {
            Self::Api(..) | Self::Notifier(..) | Self::Console(..) => None,
            Self::Relay(..) => Some("relay"),
            Self::Consumer(_) => Some("consumer"),
            Self::Reconciler(..) => Some("reconciler"),
        }
    }

    fn redis(&self) -> Option<&seckill_stock::Settings> {
        match self {
            Self::Api(_, redis) | Self::Reconciler(redis, ..) => Some(redis),
            Self::Relay(..) | Self::Consumer(_) | Self::Notifier(..) | Self::Console(..) => None,
        }
    }

    fn kafka(&self) -> Option<&seckill_events::Settings> {
        match self {
            Self::Relay(_, kafka)
            | Self::Consumer(kafka)
            | Self::Reconciler(_, kafka, _)
            | Self::Notifier(.., kafka) => Some(kafka),
            Self::Api(..) | Self::Console(..) => None,
        }
    }

    fn check(&self) -> anyhow::Result<()> {
        match self {
            Self::Api(api, redis) => {
                api.check()?;
                redis.check()?;
            }
            Self::Relay(_, kafka) => kafka.check_for_producer()?,
            Self::Consumer(kafka) => kafka.check_for_consumer()?,
            Self::Notifier(.., kafka) => kafka.check()?,
            Self::Console(console, secret) => console.check(secret.as_ref())?,
            Self::Reconciler(redis, kafka, _) => {
                redis.check()?;
                kafka.check()?;
            }
        }
        Ok(())
    }

    async fn start(
        self,
        ledger: Ledger,
        namespace: &Namespace,
        running: &mut Running,
    ) -> anyhow::Result<()> {
        let health = match running.api_address {
            Some(_) => &running.health.beside_api(),
            None => &running.health,
        };
        let shutdown = running.shutdown.clone();
        match self {
            Self::Api(api, redis) => {
                let stock = Stock::connect(&redis, namespace).await?;
                let listener = listen_for_api(&api)?;
                running.api_address = Some(announce("api", &listener)?);
                running
                    .tasks
                    .spawn(seckill_api::start(&api, listener, ledger, stock, health, shutdown)?)
            }
            Self::Relay(relay, kafka) => running.tasks.spawn(seckill_relay::start(
                running.api_address.is_some(),
                &relay,
                ledger,
                Kafka::new(&kafka, namespace)?,
                health,
                shutdown,
            )?),
            Self::Consumer(kafka) => running.tasks.spawn(seckill_consumer::start(
                ledger,
                Kafka::new(&kafka, namespace)?,
                health,
                shutdown,
            )?),
            Self::Reconciler(redis, kafka, draws) => {
                let (settings, chain) = *draws;
                let (stock, kafka) =
                    (Stock::connect(&redis, namespace).await?, Kafka::new(&kafka, namespace)?);
                running.tasks.spawn(seckill_reconciler::start(
                    &settings, chain, ledger, stock, &kafka, health, shutdown,
                )?)
            }
            Self::Notifier(notifier, egress, kafka) => {
                let kafka = Kafka::new(&kafka, namespace)?;
                running.tasks.spawn(seckill_notifier::start(
                    notifier, egress, ledger, kafka, health, shutdown,
                ))
            }
            Self::Console(console, secret) => {
                let mut api = running.api_address.context("the console's api has not started")?;
                if api.ip().is_unspecified() {
                    api.set_ip(Ipv4Addr::LOCALHOST.into());
                }
                let api = format!("http://{api}").parse()?;
                let listener = match console.place.console_listen {
                    Some(address) => listen_for_console(address)?,
                    // Several of `seckill dev` on one machine should start without being told how.
                    None => listen_for_console(USUAL_ADDRESS)
                        .or_else(|_| listen_for_console(SocketAddr::new(USUAL_ADDRESS.ip(), 0)))?,
                };
                running.console_address = Some(announce("console", &listener)?);
                running.tasks.spawn(seckill_console::start(
                    &console,
                    secret.as_ref(),
                    &api,
                    listener,
                    shutdown,
                )?)
            }
        };
        Ok(())
    }
}

pub fn listen_for_api(api: &seckill_api::Settings) -> anyhow::Result<TcpListener> {
    seckill_api::listen(api.listen).with_context(|| {
        format!("cannot listen on {}; set SECKILL_LISTEN to a free address", api.listen)
    })
}

pub fn listen_for_console(address: SocketAddr) -> anyhow::Result<TcpListener> {
    seckill_api::listen(address).with_context(|| {
        format!("cannot listen on {address}; set SECKILL_CONSOLE_LISTEN to a free address")
    })
}

pub fn announce(port: &str, listener: &TcpListener) -> std::io::Result<SocketAddr> {
    listener.local_addr().inspect(|address| tracing::info!(port, %address, "listening"))
}

impl Running {
    /// Waits until the process is ready.
    pub async fn ready(&self) -> anyhow::Result<()> {
        for _ in 0..1_200 {
            if self.health.obstacles().is_empty() || self.shutdown.is_cancelled() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        bail!("not ready after a minute: {}", self.health.obstacles().join("; "))
    }

    /// Waits until the roles have stopped. If one panics, or a later release takes the schema over,
    /// all are stopped.
    pub async fn finish(mut self) -> anyhow::Result<Verdict> {
        let mut result = Ok(Verdict::Good);
        loop {
            let outcome = tokio::select! {
                ended = self.tasks.join_next() => match ended {
                    Some(ended) => ended.context("a role has crashed"),
                    None => break,
                },
                () = self.ledger.superseded() => {
                    Err(anyhow!("a later release has upgraded the schema; upgrade seckill"))
                }
            };
            self.shutdown.cancel();
            result = result.and_then(|verdict| outcome.map(|()| verdict));
        }
        tokio::task::spawn_blocking(|| self.telemetry.flush()).await?;
        result
    }
}
