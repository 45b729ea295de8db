//! The servers that `dev` and `demo` start for themselves.

use std::path::Path;

use seckill_domain::Namespace;
use seckill_sandbox::{Options, Sandbox, Settings};
use tokio_util::sync::CancellationToken;

use crate::{exit::Verdict, migrate, servers::Servers, settings::settings_from};

/// Starts and migrates private servers, gives `work` their settings and a fresh secret, and stops them.
pub async fn run(
    dir: &Path,
    namespace: &Namespace,
    shutdown: &CancellationToken,
    work: impl AsyncFnOnce(Settings) -> anyhow::Result<Verdict>,
) -> anyhow::Result<Verdict> {
    eprintln!("Starting a private Postgres, Redis and Kafka...");
    let Some(sandbox) =
        shutdown.run_until_cancelled(Sandbox::start(dir, Options::default())).await.transpose()?
    else {
        return Ok(Verdict::Good);
    };
    let mut variables = sandbox.settings();
    variables.push(("SECKILL_NAMESPACE", namespace.to_string()));
    variables.push((
        "SECKILL_JWT_SECRET",
        format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>()),
    ));
    let migrate_and_work = async {
        let servers: Servers = settings_from(&variables)?;
        migrate::apply(&servers.postgres, &servers.kafka, namespace, drop).await?;
        work(variables).await
    };
    // A server that dies is an outage like any other, and the roles go on as they would in production.
    let watch = async {
        tracing::error!(
            error = seckill_telemetry::chain(&sandbox.exited().await),
            "a private server has died"
        );
        std::future::pending().await
    };
    let result = tokio::select! { result = migrate_and_work => result, never = watch => never };
    sandbox.stop().await;
    result
}
