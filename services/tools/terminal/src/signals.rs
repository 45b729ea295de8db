//! Ctrl-C and SIGTERM ask for a graceful stop. A second signal ends the process at once.

use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

pub fn shutdown_on_signal() -> std::io::Result<CancellationToken> {
    let (mut interrupt, mut terminate) =
        (signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?);
    let shutdown = CancellationToken::new();
    let trigger = shutdown.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if trigger.is_cancelled() {
                std::process::exit(130);
            }
            trigger.cancel();
            tracing::info!("stopping");
        }
    });
    Ok(shutdown)
}
