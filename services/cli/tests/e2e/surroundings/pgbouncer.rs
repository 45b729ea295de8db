//! A sale runs through PgBouncer in transaction mode, set up as docs/servers.md says.

use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::Command;

use super::sale::{block, run_whole_sale};
use crate::support::{Shop, shared_servers, until};

/// The one that scripts/install has built, or else the system's.
fn program() -> PathBuf {
    let home = || Path::new(&std::env::var_os("HOME").unwrap()).join(".cache");
    let cache = std::env::var_os("XDG_CACHE_HOME").map_or_else(home, PathBuf::from);
    let places = [cache.join("seckill/pgbouncer"), "/usr/sbin/pgbouncer".into()];
    places.into_iter().find(|path| path.exists()).unwrap_or("pgbouncer".into())
}

#[tokio::test]
async fn a_sale_runs_through_pgbouncer_in_transaction_mode() {
    let (shop, postgres) = (Shop::migrated().await, &shared_servers().await.postgres);
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    // Far fewer connections than the roles open, so that each serves many of them in turn.
    let config = format!(
        "[databases]\nshop = host=127.0.0.1 port={} dbname=postgres user=seckill password={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {}\nunix_socket_dir =\n\
         auth_type = any\ndefault_pool_size = 6\nserver_round_robin = 1\n{}",
        postgres.address().port(),
        postgres.password(),
        address.port(),
        block("ini")
    );
    let file = shop.dir().join("pgbouncer.ini");
    std::fs::write(&file, config).unwrap();
    let mut command = Command::new(program());
    // It refuses to run as root.
    if nix::unistd::geteuid().is_root() {
        command.args(["--user", "nobody"]);
    }
    command.arg(file);
    let pgbouncer = shop.adopt("pgbouncer", command);
    until("PgBouncer listens", async || {
        assert!(pgbouncer.is_running(), "PgBouncer has ended; scripts/test installs a recent one");
        TcpStream::connect(address).is_ok()
    })
    .await;

    let url = format!("postgres://seckill@{address}/shop?sslmode=disable");
    run_whole_sale(&shop, &[("SECKILL_DATABASE_URL", &url)]).await;
}
