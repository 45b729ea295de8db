//! The `seckill` command: every role and every tool in one binary.

mod args;
mod audit;
mod check;
mod console;
mod demo;
mod dev;
mod dlq;
mod exit;
mod migrate;
mod private_servers;
mod resync;
mod roles;
mod servers;
mod settings;
mod token;

use std::{process::ExitCode, time::Duration};

use args::{Cli, Command};
use exit::Verdict;
use roles::Roles;
use seckill_terminal::{output, signals};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli = Cli::read();
    exit::report(tokio::runtime::Runtime::new().map_err(Into::into).and_then(|runtime| {
        let result = runtime.block_on(dispatch(cli));
        // A call to a Kafka that is down may still be blocking a thread.
        runtime.shutdown_timeout(Duration::from_secs(1));
        result
    }))
}

async fn dispatch(Cli { namespace, log, command }: Cli) -> anyhow::Result<Verdict> {
    let is_demo = matches!(command, Command::Demo(_));
    seckill_telemetry::init_logs(log.as_deref().unwrap_or(if is_demo { "warn" } else { "info" }))?;
    // Each connection needs a file descriptor, and the usual soft limit is only 1,024.
    rlimit::increase_nofile_limit(u64::MAX)?;
    let namespace = &namespace;
    match command {
        Command::Api(args) => Roles::from(*args).run(namespace).await,
        Command::Relay(args) => Roles::from(args).run(namespace).await,
        Command::Consumer(args) => Roles::from(args).run(namespace).await,
        Command::Reconciler(args) => Roles::from(args).run(namespace).await,
        Command::Notifier(args) => Roles::from(args).run(namespace).await,
        Command::Console(args) => console::run(&args).await,
        Command::Serve(args) => Roles::from(*args).run(namespace).await,
        Command::Migrate(args) => migrate::run(&args, namespace).await,
        Command::Dev(args) => dev::run(*args, namespace).await,
        Command::Demo(args) => demo::run(&args, namespace).await,
        Command::Import(args) => seckill_import::run(&args).await,
        Command::Status(args) => seckill_status::run(&args).await,
        Command::Draw(command) => seckill_audit::draw::run(&command).await,
        Command::Rush(args) => seckill_rehearsal::run(&args).await,
        Command::Check(servers) => check::run(&servers, namespace).await,
        Command::Audit(args) => audit::run(&args, namespace).await,
        Command::Resync(args) => resync::run(&args, namespace).await,
        Command::Token(args) => token::run(&args),
        Command::Dlq(command) => dlq::run(&command, namespace).await,
        Command::Completions { shell } => args::completions(shell),
    }
}
