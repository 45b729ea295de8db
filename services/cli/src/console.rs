//! `seckill console`, and `seckill console link`. The console uses none of the servers, so it starts apart from the other roles.

use std::time::Duration;

use seckill_api::{Signer, TokenSettings};
use seckill_console::{LONGEST_SESSION, Place, USUAL_ADDRESS};
use seckill_domain::UserId;
use seckill_telemetry::{Health, Telemetry};
use secrecy::SecretString;

use crate::{
    exit::Verdict,
    output::say,
    roles::{self, OpsArgs},
    signals, token,
};

#[derive(Debug, clap::Args)]
#[group(id = "console-command")]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    /// Where the api is
    #[arg(long, env = "SECKILL_URL", default_value = "http://127.0.0.1:8080")]
    url: reqwest::Url,
    /// The api's shared secret, which stands in for SECKILL_CONSOLE_SECRET
    #[arg(long, env = "SECKILL_JWT_SECRET", hide_env_values = true, value_name = "SECRET")]
    jwt_secret: Option<SecretString>,
    #[command(flatten)]
    console: seckill_console::Settings,
    #[command(flatten)]
    ops: OpsArgs,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    /// Print a link that signs a person in, for a shop with no login service
    #[command(
        after_help = "Examples:\n  seckill console link --user mei\n  seckill console link --user tom --scope seckill:support"
    )]
    Link(LinkArgs),
}

#[derive(Debug, clap::Args)]
struct LinkArgs {
    /// The person, as histories will name them
    #[arg(long, value_name = "NAME")]
    user: UserId,
    /// What they may do: seckill:admin, seckill:support, seckill:pay, seckill:redeem or seckill:store:ID.
    /// Repeat it for more
    #[arg(long, default_value = "seckill:admin")]
    scope: Vec<String>,
    /// How long the link works. The session that it starts lasts up to 12 hours
    #[arg(long, default_value = "10m", value_name = "TIME", value_parser = token::lifetime)]
    valid_for: Duration,
    #[command(flatten)]
    place: Place,
    #[command(flatten)]
    tokens: TokenSettings,
}

pub async fn run(args: &Args) -> anyhow::Result<Verdict> {
    if let Some(Command::Link(link)) = &args.command {
        return print_link(link);
    }
    args.console.check(args.jwt_secret.as_ref())?;
    let (shutdown, telemetry) =
        (signals::shutdown_on_signal()?, Telemetry::start("seckill-console")?);
    let listener =
        roles::listen_for_console(args.console.place.console_listen.unwrap_or(USUAL_ADDRESS))?;
    let ops = args.ops.listen().await?;
    roles::announce("console", &listener)?;
    let serving = seckill_console::start(
        &args.console,
        args.jwt_secret.as_ref(),
        &args.url,
        listener,
        shutdown.clone(),
    )?;
    roles::announce("ops", &ops)?;
    // It is ready while the api is away too, because its pages are what says so.
    seckill_telemetry::serve_ops(ops, &Health::default(), &telemetry, &shutdown);
    serving.await;
    tokio::task::spawn_blocking(|| telemetry.flush()).await?;
    Ok(Verdict::Good)
}

fn print_link(
    LinkArgs { user, scope, valid_for, place, tokens }: &LinkArgs,
) -> anyhow::Result<Verdict> {
    let scope = scope.join(" ");
    token::warn_of_slips(&scope, tokens);
    let token =
        Signer::new(tokens)?.sign(user, Some(&scope), valid_for.saturating_add(LONGEST_SESSION));
    let address = place.console_listen.unwrap_or(USUAL_ADDRESS);
    say!(
        "{}",
        seckill_console::link(place, tokens.jwt_secret.as_ref(), address, &token, *valid_for)?
    )?;
    eprintln!(
        "For {:#}, whoever opens this link is signed in with {scope}.",
        jiff::SignedDuration::try_from(*valid_for)?
    );
    Ok(Verdict::Good)
}
