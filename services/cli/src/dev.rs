//! `seckill dev`: private servers, a migration, and all four roles, until a signal.

use std::{
    fs::File,
    io::Write,
    path::{Path, PathBuf},
    time::Duration,
};

use anyhow::Context;
use seckill_api::{Signer, TokenSettings};
use seckill_domain::Namespace;
use seckill_sandbox::{Sandbox, Settings};
use tokio_util::sync::CancellationToken;

use crate::{
    args::settings_from,
    exit::Verdict,
    migrate,
    output::say,
    roles::{self, OpsArgs, Roles, Running, ServeArgs},
    servers::Servers,
    signals,
};

#[derive(Debug, clap::Args)]
#[group(id = "dev")]
pub struct Args {
    /// Where the servers keep their data, and where `env` is written
    #[arg(long, default_value = ".seckill", value_name = "D")]
    dir: PathBuf,
    /// Start the servers and migrate, but run no role
    #[arg(long)]
    servers_only: bool,
    #[command(flatten)]
    api: seckill_api::Settings,
    #[command(flatten)]
    relay: seckill_relay::Settings,
    #[command(flatten)]
    ops: OpsArgs,
}

pub async fn run(args: Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let shutdown = signals::shutdown_on_signal()?;
    // The servers take a while to start, so a port that is taken is reported first.
    if !args.servers_only {
        drop((roles::listen_for_api(&args.api)?, args.ops.listen().await?));
    }
    let env_file = args.dir.join("env");
    // A run that was killed has left its file, and a script would take that to mean "ready".
    if File::open(&env_file).is_ok_and(|file| file.try_lock().is_ok()) {
        std::fs::remove_file(&env_file)?;
    }
    on_private_servers(&args.dir.clone(), namespace, &shutdown, async |variables| {
        let result = serve(args, namespace, variables, &env_file, &shutdown).await;
        // The ports and the secret in the file are valid only for this run.
        let _ = std::fs::remove_file(&env_file);
        result
    })
    .await
}

/// Starts and migrates private servers, gives `work` their settings and a fresh secret, and stops them.
pub async fn on_private_servers(
    dir: &Path,
    namespace: &Namespace,
    shutdown: &CancellationToken,
    work: impl AsyncFnOnce(Settings) -> anyhow::Result<Verdict>,
) -> anyhow::Result<Verdict> {
    eprintln!("Starting a private Postgres, Redis and Kafka...");
    let Some(sandbox) =
        shutdown.run_until_cancelled(Sandbox::start(dir, Default::default())).await.transpose()?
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
        migrate::apply(&servers.postgres, &servers.kafka, namespace).await?;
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

async fn serve(
    Args { servers_only, mut api, relay, ops, .. }: Args,
    namespace: &Namespace,
    mut variables: Settings,
    env_file: &Path,
    shutdown: &CancellationToken,
) -> anyhow::Result<Verdict> {
    if servers_only {
        // The api is yet to be started, perhaps with settings of its own, so defaults are left out.
        let defaults = token_variables(&settings_from(&[])?);
        variables
            .extend(token_variables(&api.tokens).into_iter().filter(|set| !defaults.contains(set)));
        let _in_use = write_env(env_file, &variables)?;
        say!(
            "The servers are ready. Ctrl-C stops them. To use them from another terminal:\n\n{}",
            load_line(env_file)
        )?;
        shutdown.cancelled().await;
        return Ok(Verdict::Good);
    }
    api.tokens.jwt_secret = settings_from::<TokenSettings>(&variables)?.jwt_secret;
    let (signer, for_tokens) = (Signer::new(&api.tokens)?, token_variables(&api.tokens));
    let roles = Roles::from(ServeArgs { api, relay, servers: settings_from(&variables)?, ops });
    let running = roles.start(namespace, shutdown.clone()).await?;
    running.ready().await?;
    let Some(address) = running.api_address else { return running.finish().await };
    variables.push(("SECKILL_URL", format!("http://{address}")));
    variables.extend(for_tokens);
    invite(&running, &format!("http://{address}"), &signer, env_file)?;
    let _in_use = write_env(env_file, &variables)?;
    running.finish().await
}

/// What a token for this api depends on, besides the secret. An empty value counts as unset, so it
/// undoes whatever the shell that loads it had for another api.
fn token_variables(tokens: &TokenSettings) -> Settings {
    let TokenSettings {
        jwt_secret: _,
        jwt_issuer,
        jwt_audience,
        jwt_user_claim,
        jwt_scope_claim,
        jwt_scope_prefix,
    } = tokens.clone();
    let scope_claims: Vec<String> = jwt_scope_claim.iter().map(ToString::to_string).collect();
    vec![
        ("SECKILL_JWT_ISSUER", jwt_issuer.unwrap_or_default()),
        ("SECKILL_JWT_AUDIENCE", jwt_audience.unwrap_or_default()),
        ("SECKILL_JWT_USER_CLAIM", jwt_user_claim.to_string()),
        ("SECKILL_JWT_SCOPE_CLAIM", scope_claims.join(",")),
        ("SECKILL_JWT_SCOPE_PREFIX", jwt_scope_prefix.unwrap_or_default()),
        ("SECKILL_TOKEN", String::new()),
    ]
}

/// The file appears whole, so that a script may wait for it, and only its owner can read the secret.
/// It is locked for as long as the result is kept.
fn write_env(path: &Path, variables: &Settings) -> anyhow::Result<File> {
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
        for (name, value) in variables {
            writeln!(file, "{name}={}", shell_value(value))?;
        }
        file.as_file().lock()?;
        file.persist(path).map_err(|error| error.error)
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}

fn load_line(env_file: &Path) -> String {
    let path = std::path::absolute(env_file).unwrap_or_else(|_| env_file.into());
    format!("set -a; . {}; set +a", shell_quoted(&path.display().to_string()))
}

/// Quotes only where a shell needs it, because programs that are not shells read the file too.
fn shell_value(value: &str) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.,:/@%+=?".contains(c);
    if value.chars().all(is_plain) { value.into() } else { shell_quoted(value) }
}

fn shell_quoted(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

fn invite(running: &Running, url: &str, signer: &Signer, env_file: &Path) -> anyhow::Result<()> {
    let month = Duration::from_secs(30 * 86_400);
    let admin = signer.sign(&"shop".parse()?, Some("seckill:admin"), month);
    let buyer = signer.sign(&"alice".parse()?, None, month);
    let (ops, load) = (running.ops_address, load_line(env_file));
    say!(
        r#"
seckill is ready at {url}. The reference is at {url}/docs and the metrics at http://{ops}/metrics.
Ctrl-C stops everything. Paste these into another terminal to put a voucher on sale, buy it and list your orders:

curl -sS -w '\n' {url}/v1/vouchers -H 'Authorization: Bearer {admin}' -H 'Content-Type: application/json' -d '{{"id": "coffee", "name": "A cup of coffee", "total": 100}}'
curl -sS -w '\n' -X POST {url}/v1/vouchers/coffee/orders -H 'Authorization: Bearer {buyer}' -H 'Prefer: wait=10'
curl -sS -w '\n' {url}/v1/orders -H 'Authorization: Bearer {buyer}'

For `seckill import`, `status`, `token`, `audit` and the other tools, load the settings. Each start has new ports and a new secret:

{load}
"#
    )?;
    Ok(())
}
