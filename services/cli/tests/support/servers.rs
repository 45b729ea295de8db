//! The servers that all tests share. A test that stops or reconfigures one starts its own instead.

use seckill_sandbox::{Options, Sandbox, Scratch};
use tokio::sync::OnceCell;

/// Starts them on first use. Their watchdogs end them and remove their data when this process ends.
pub async fn shared_servers() -> &'static Sandbox {
    // A failure is kept too, so that each test reports it at once instead of trying again.
    static SERVERS: OnceCell<anyhow::Result<(Sandbox, Scratch)>> = OnceCell::const_new();
    let start = async || {
        rlimit::increase_nofile_limit(10_000)?;
        let scratch = Scratch::new()?;
        // A machine with many cores runs many shops at once.
        let options = Options { postgres: &[("max_connections", "2000")], ..Options::default() };
        Ok((Sandbox::start(scratch.path(), options).await?, scratch))
    };
    match SERVERS.get_or_init(start).await {
        Ok((sandbox, _)) => sandbox,
        Err(error) => panic!("the shared servers did not start: {error:#}"),
    }
}
