//! Turns a command's result into its error message and its exit code.

use std::{
    io::{ErrorKind, Write},
    process::ExitCode,
};

pub use seckill_terminal::{UsageError, Verdict};

pub fn report(result: anyhow::Result<Verdict>) -> ExitCode {
    let error = match result {
        Ok(Verdict::Good) => return ExitCode::SUCCESS,
        Ok(Verdict::Bad) => return ExitCode::from(1),
        Err(error) => error,
    };
    // The reader, such as `head`, has all that it wants. This is how a shell reports SIGPIPE.
    if error
        .downcast_ref::<std::io::Error>()
        .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
    {
        return ExitCode::from(141);
    }
    // `eprintln!` would panic if standard error is closed, and that would change the exit code.
    let _ = writeln!(std::io::stderr(), "error: {}", seckill_telemetry::chain(&*error));
    let is_about_settings = error.is::<UsageError>()
        || error.is::<seckill_api::InvalidSettings>()
        || error.is::<seckill_console::InvalidSettings>()
        || error.is::<seckill_events::InvalidSettings>()
        || error.is::<seckill_ledger::InvalidSettings>()
        || error.is::<seckill_ledger::UnfitServer>()
        || error.is::<seckill_stock::InvalidSettings>()
        || error.is::<seckill_telemetry::SetupError>();
    ExitCode::from(if is_about_settings { 2 } else { 3 })
}
