//! Starts one role or all four, with their telemetry and the operators' port, and stops them.

mod args;

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, bail};
use seckill_domain::Namespace;
use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_stock::Stock;
use seckill_telemetry::{Health, Need, Telemetry};
use tokio::{net::TcpListener, task::JoinSet};
use tokio_util::sync::CancellationToken;

pub use self::args::{ApiArgs, ConsumerArgs, OpsArgs, ReconcilerArgs, RelayArgs, ServeArgs};
use crate::{exit::Verdict, servers, signals, start_checks};

const POSTGRES_RETRY: Duration = Duration::from_millis(500);

enum Role {
    Api(Box<seckill_api::Settings>, seckill_stock::Settings),
    Relay(seckill_relay::Settings, seckill_events::Settings),
    Consumer(seckill_events::Settings),
    Reconciler(seckill_stock::Settings, seckill_events::Settings),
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
    pub ops_address: SocketAddr,
    health: Health,
    tasks: JoinSet<()>,
    telemetry: Telemetry,
    shutdown: CancellationToken,
}

impl Roles {
    pub async fn run(self, namespace: &Namespace) -> anyhow::Result<Verdict> {
        self.start(namespace, signals::shutdown_on_signal()?).await?.finish().await
    }

    /// Waits for Postgres, which no role can do without. The other servers may come later.
    pub async fn start(
        self,
        namespace: &Namespace,
        shutdown: CancellationToken,
    ) -> anyhow::Result<Running> {
        // Bad settings are refused before any wait.
        let ledger = Ledger::new(&self.postgres, namespace)?;
        self.roles.iter().try_for_each(Role::check)?;
        let (telemetry, health) =
            (Telemetry::start(&format!("seckill-{}", self.command))?, Health::default());
        let starting = health.monitor(self.command, "start", Need::Required);
        let ops = self.ops.listen().await?;
        let ops_address = announce("ops", &ops)?;
        seckill_telemetry::serve_ops(ops, &health, &telemetry, &shutdown);
        let mut running = Running {
            api_address: None,
            ops_address,
            health,
            tasks: JoinSet::new(),
            telemetry,
            shutdown,
        };

        let schema = running.shutdown.run_until_cancelled(async {
            loop {
                match ledger.schema_state().await {
                    Err(error) if error.is_transient() => {
                        starting.record(None, &Err::<(), _>(error))
                    }
                    result => return result,
                }
                tokio::time::sleep(POSTGRES_RETRY).await;
            }
        });
        let Some(schema) = schema.await else { return Ok(running) };
        servers::require_current(schema?, namespace)?;
        start_checks::postgres(ledger, &running.health);
        if let Some(redis) = self.roles.iter().find_map(Role::redis) {
            start_checks::redis(redis, namespace, &running.health);
        }
        if let Some(kafka) = self.roles.iter().find_map(Role::kafka) {
            start_checks::kafka(Kafka::new(kafka, namespace)?, &running.health);
        }
        for role in self.roles {
            role.start(Ledger::new(&self.postgres, namespace)?, namespace, &mut running).await?;
        }
        starting.record(None, &Ok::<(), std::convert::Infallible>(()));
        Ok(running)
    }
}

impl Role {
    fn redis(&self) -> Option<&seckill_stock::Settings> {
        match self {
            Self::Api(_, redis) | Self::Reconciler(redis, _) => Some(redis),
            Self::Relay(..) | Self::Consumer(_) => None,
        }
    }

    fn kafka(&self) -> Option<&seckill_events::Settings> {
        match self {
            Self::Relay(_, kafka) | Self::Consumer(kafka) | Self::Reconciler(_, kafka) => {
                Some(kafka)
            }
            Self::Api(..) => None,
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
            Self::Reconciler(redis, kafka) => {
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
        let (health, shutdown) = (&running.health, running.shutdown.clone());
        match self {
            Self::Api(api, redis) => {
                let stock = Stock::connect(&redis, namespace).await?;
                let listener = listen_for_api(&api)?;
                running.api_address = Some(announce("api", &listener)?);
                running
                    .tasks
                    .spawn(seckill_api::start(&api, listener, ledger, stock, health, shutdown)?)
            }
            Self::Relay(relay, kafka) => running.tasks.spawn(seckill_relay::start_with(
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
            Self::Reconciler(redis, kafka) => {
                let (stock, kafka) =
                    (Stock::connect(&redis, namespace).await?, Kafka::new(&kafka, namespace)?);
                running
                    .tasks
                    .spawn(seckill_reconciler::start(ledger, stock, &kafka, health, shutdown)?)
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

fn announce(port: &str, listener: &TcpListener) -> std::io::Result<SocketAddr> {
    listener.local_addr().inspect(|address| tracing::info!(port, %address, "listening"))
}

impl Running {
    /// Waits until every role is ready.
    pub async fn ready(&self) -> anyhow::Result<()> {
        for _ in 0..1_200 {
            if self.health.obstacles().is_empty() || self.shutdown.is_cancelled() {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
        bail!("not ready after a minute: {}", self.health.obstacles().join("; "))
    }

    /// Waits until the roles have stopped. If one panics, the others are stopped too.
    pub async fn finish(mut self) -> anyhow::Result<Verdict> {
        let mut result = Ok(Verdict::Good);
        while let Some(ended) = self.tasks.join_next().await {
            self.shutdown.cancel();
            result = result.and(ended.map(|()| Verdict::Good).context("a role has crashed"));
        }
        tokio::task::spawn_blocking(|| self.telemetry.flush()).await?;
        result
    }
}
