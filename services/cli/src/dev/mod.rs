//! `seckill dev`: private servers, a migration, and all roles, until a signal.

mod env_file;
mod invitation;

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use anyhow::Context;
use seckill_api::TokenSettings;
use seckill_domain::Namespace;
use seckill_rehearsal::Sample;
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
    /// Start with a small campaign, whose made-up customers go on buying
    #[arg(long, conflicts_with = "servers_only")]
    sample: bool,
    #[command(flatten)]
    api: seckill_api::Settings,
    #[command(flatten)]
    relay: seckill_relay::Settings,
    #[command(flatten)]
    reconciler: seckill_reconciler::Settings,
    #[command(flatten)]
    notifier: seckill_notifier::Settings,
    #[command(flatten)]
    console: seckill_console::Settings,
    #[command(flatten)]
    ops: OpsArgs,
}

pub async fn run(args: Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let shutdown = signals::shutdown_on_signal()?;
    // The servers take a while to start, so a port that is taken is reported first.
    if !args.servers_only {
        drop((roles::listen_for_api(&args.api)?, args.ops.listen().await?));
        drop(args.console.place.console_listen.map(roles::listen_for_console).transpose()?);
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
    Args { servers_only, sample, mut api, relay, reconciler, notifier, console, ops, .. }: Args,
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
    let (tokens, place) = (api.tokens.clone(), console.place.clone());
    let servers = settings_from(&variables)?;
    let roles = Roles::all(ServeArgs { api, relay, reconciler, notifier, console, servers, ops });
    let running = roles.start(namespace, shutdown.clone()).await?;
    running.ready().await?;
    let (Some(api), Some(console)) = (running.api_address, running.console_address) else {
        return running.finish().await;
    };
    let url = format!("http://{api}");
    let console_url =
        place.console_url.as_ref().map_or(format!("http://{console}"), ToString::to_string);
    variables.extend([("SECKILL_URL", url.clone()), ("SECKILL_CONSOLE_URL", console_url)]);
    variables.extend(token_variables(&tokens));
    let link = invitation::link(&place, console, &tokens)?;
    if sample {
        eprintln!("Setting up the sample campaign...");
        let sample = Sample::new(&url.parse()?, &tokens)?;
        let set_up = shutdown.run_until_cancelled(sample.set_up()).await;
        set_up.transpose().context("cannot set up the sample campaign")?;
        tokio::spawn(shutdown.clone().run_until_cancelled_owned(sample.live()));
        invitation::print_for_sample(&link, env_file)?;
    } else {
        invitation::print(&running, &url, &link, &tokens, env_file)?;
    }
    let _in_use = env_file::write(env_file, &variables)?;
    running.finish().await
}
