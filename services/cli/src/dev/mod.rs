//! `seckill dev`: private servers, a migration, and all roles, until a signal.

mod env_file;
mod invitation;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use seckill_api::{Signer, TokenSettings};
use seckill_domain::Namespace;
use seckill_sandbox::Settings;
use tokio_util::sync::CancellationToken;

use self::env_file::{load_line, token_variables};
use crate::{
    exit::Verdict,
    output::say,
    private_servers,
    roles::{self, OpsArgs, Roles, ServeArgs},
    settings::settings_from,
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
    reconciler: seckill_reconciler::Settings,
    #[command(flatten)]
    notifier: seckill_notifier::Settings,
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
    private_servers::run(&args.dir.clone(), namespace, &shutdown, async |variables| {
        let result = serve(args, namespace, variables, &env_file, &shutdown).await;
        // The ports and the secret in the file are valid only for this run.
        let _ = std::fs::remove_file(&env_file);
        result
    })
    .await
}

async fn serve(
    Args { servers_only, mut api, relay, reconciler, notifier, ops, .. }: Args,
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
        let _in_use = env_file::write(env_file, &variables)?;
        say!(
            "The servers are ready. Ctrl-C stops them. To use them from another terminal:\n\n{}",
            load_line(env_file)
        )?;
        shutdown.cancelled().await;
        return Ok(Verdict::Good);
    }
    api.tokens.jwt_secret = settings_from::<TokenSettings>(&variables)?.jwt_secret;
    let (signer, for_tokens) = (Signer::new(&api.tokens)?, token_variables(&api.tokens));
    let roles = Roles::from(ServeArgs {
        api,
        relay,
        reconciler,
        notifier,
        servers: settings_from(&variables)?,
        ops,
    });
    let running = roles.start(namespace, shutdown.clone()).await?;
    running.ready().await?;
    let Some(address) = running.api_address else { return running.finish().await };
    variables.push(("SECKILL_URL", format!("http://{address}")));
    variables.extend(for_tokens);
    invitation::print(&running, &format!("http://{address}"), &signer, env_file)?;
    let _in_use = env_file::write(env_file, &variables)?;
    running.finish().await
}
