//! The command line. Each setting is a flag and an environment variable.

use std::io::Write;

use clap::{Arg, CommandFactory, FromArgMatches, Parser, Subcommand};
use seckill_domain::Namespace;

use crate::{
    audit, console, demo, dev, dlq, exit::Verdict, migrate, resync, roles, servers,
    settings::variables, token,
};

const EXAMPLES: &str = "\
Examples:
  seckill demo                       Run a whole sale on private servers and audit it
  seckill dev --sample               Open a sample campaign in the console
  seckill dev                        Serve on private servers, and print curl lines to try
  seckill migrate && seckill serve   Serve on your own servers

Exit codes:
  0  done
  1  a check failed: a fault to mend, a broken promise, a failed rehearsal, a bad cell, a false draw, a letter that is still dead
  2  bad usage or settings
  3  the job could not be done, as when a server is down";

/// A flash-sale service that never oversells and never takes a win back.
#[derive(Parser)]
#[command(name = "seckill", version, after_help = EXAMPLES, max_term_width = 110)]
pub struct Cli {
    /// The Postgres schema, Redis key prefix, topic prefix and consumer group
    #[arg(
        long,
        env = "SECKILL_NAMESPACE",
        default_value = "seckill",
        global = true,
        value_name = "NAME",
        help_heading = "General"
    )]
    pub namespace: Namespace,

    /// What to log, such as debug or info,seckill_relay=debug [default: info]
    #[arg(
        long,
        env = "SECKILL_LOG",
        global = true,
        value_name = "FILTER",
        help_heading = "General"
    )]
    pub log: Option<String>,

    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Serve the REST API
    Api(Box<roles::ApiArgs>),
    /// Publish the outbox to Kafka
    Relay(roles::RelayArgs),
    /// Confirm orders from Kafka
    Consumer(roles::ConsumerArgs),
    /// Keep Redis in step, expire unpaid orders and resend lost reservations
    Reconciler(roles::ReconcilerArgs),
    /// Deliver events to the shop's webhooks
    Notifier(roles::NotifierArgs),
    /// Serve the pages for staff and tills
    Console(Box<console::Args>),
    /// Run all roles in one process
    Serve(Box<roles::ServeArgs>),
    /// Create or upgrade the schema and the topics. Safe to repeat
    Migrate(migrate::Args),
    /// Start a private Postgres, Redis and Kafka, migrate, and serve
    #[command(
        after_help = "Example:\n  seckill dev\n  set -a; . .seckill/env; set +a; seckill audit    # in another terminal"
    )]
    Dev(Box<dev::Args>),
    /// Run one sale on private servers, audit it, and exit
    #[command(after_help = "Example:\n  seckill demo --buyers 100000 --units 5000")]
    Demo(demo::Args),
    /// Create or update vouchers from a spreadsheet. Safe to repeat
    #[command(after_help = seckill_import::help())]
    Import(seckill_import::Args),
    /// Show the live sales: sold, paid, waiting, rate and backlog
    #[command(
        after_help = "Examples:\n  seckill status --watch\n  seckill status --voucher coffee --json"
    )]
    Status(seckill_status::Args),
    /// Check a draw
    #[command(subcommand)]
    Draw(seckill_audit::draw::Command),
    /// Rehearse a sale against a running api, on a voucher of its own
    #[command(
        after_help = "Examples:\n  seckill rush --url http://127.0.0.1:8080 --buyers 50000 --units 500\n  seckill rush --max-quantity 3 --price \"19.90 CNY\" --members 20 --redeem"
    )]
    Rush(seckill_rehearsal::Args),
    /// Examine the servers, the roles and the coming sales, and say what to mend
    Check(servers::Servers),
    /// Check the promises on the stored data, and name the rows that break one
    #[command(after_help = "Example:\n  seckill audit --voucher coffee --json")]
    Audit(audit::Args),
    /// Drop Redis's copy, to be rebuilt from Postgres. Safe during a sale
    Resync(resync::Args),
    /// Sign tokens with the shared secret
    #[command(
        after_help = "Examples:\n  seckill token --user alice\n  seckill token --user shop --scope seckill:admin\n  seckill token --count 10000 > buyers.csv"
    )]
    Token(token::Args),
    /// Show, replay and discard dead letters and parked events
    #[command(subcommand)]
    Dlq(dlq::Command),
    /// Print a shell's completions
    #[command(
        after_help = "Example:\n  seckill completions bash > ~/.local/share/bash-completion/completions/seckill"
    )]
    Completions { shell: clap_complete::Shell },
}

impl Cli {
    /// Reads the arguments and the environment, or exits with what is wrong.
    pub fn read() -> Self {
        let mut command = ignoring_empty_variables(Self::command());
        let parsed = command.try_get_matches_from_mut(std::env::args_os());
        parsed.and_then(|matches| Self::from_arg_matches(&matches)).unwrap_or_else(|error| {
            let message = error.to_string();
            let _ = error.print();
            if error.use_stderr() {
                // clap speaks only of the flag, even when the value came from the variable.
                let complaint = message.split("Usage:").next().unwrap_or_default();
                for (flag, variable) in variables(&command) {
                    if complaint.contains(&format!("--{flag} ")) {
                        eprintln!("--{flag} is also read from the variable {variable}.");
                    }
                }
            }
            if error.kind() == clap::error::ErrorKind::MissingRequiredArgument
                && message.contains("--database-url")
            {
                eprintln!("For the servers of `seckill dev`, run: set -a; . .seckill/env; set +a");
            }
            std::process::exit(error.exit_code())
        })
    }
}

/// Templates of deployments often leave `NAME=` for a setting that is not used.
fn ignoring_empty_variables(command: clap::Command) -> clap::Command {
    let is_empty =
        |arg: &Arg| arg.get_env().and_then(std::env::var_os).is_some_and(|value| value.is_empty());
    command
        .mut_args(|arg| if is_empty(&arg) { arg.env(None) } else { arg })
        .mut_subcommands(ignoring_empty_variables)
}

pub fn completions(shell: clap_complete::Shell) -> anyhow::Result<Verdict> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "seckill", &mut script);
    std::io::stdout().write_all(&script)?;
    Ok(Verdict::Good)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;

    #[test]
    fn the_command_line_is_consistent() {
        Cli::command().debug_assert();
    }

    fn rows(command: &clap::Command) -> BTreeSet<String> {
        let own = command.get_arguments().filter_map(|arg| {
            let (variable, flag) = (arg.get_env()?.display(), arg.get_long()?);
            let default =
                arg.get_default_values().first().map(|value| format!(" `{}`", value.display()));
            Some(format!("| `{variable}` | `--{flag}` |{} ", default.unwrap_or_default()))
        });
        own.chain(command.get_subcommands().flat_map(rows)).collect()
    }

    #[test]
    fn the_manual_has_exactly_these_settings_with_their_flags_and_defaults() {
        let page = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/configuration.md");
        let page = std::fs::read_to_string(page).unwrap();
        let listed = page.lines().filter(|line| line.starts_with("| `SECKILL_"));
        let listed = listed.map(|line| line.split('|').take(4).collect::<Vec<_>>().join("|"));
        assert_eq!(listed.collect::<BTreeSet<_>>(), rows(&Cli::command()));
    }
}
