//! The ways in which libpq reaches a server work here too.

use std::{net::TcpListener, process::Command};

use seckill_sandbox::{Authority, Postgres, Scratch};
use tokio::io::AsyncReadExt;

use crate::support::{Shop, binary};

const URL: &str = "SECKILL_DATABASE_URL";

/// nss_wrapper gives one process a hosts file of its own.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_name_whose_first_address_is_silent_leads_to_its_second() {
    let scratch = Scratch::new().unwrap();
    // The resolver puts 127.0.0.1 first, so that is the silent one.
    let postgres =
        Postgres::start(scratch.path(), &[("listen_addresses", "127.0.0.2")]).await.unwrap();
    let _silent = TcpListener::bind(postgres.address()).unwrap();
    let shop = Shop::unmigrated(postgres.settings()).await;
    let hosts = scratch.path().join("hosts");
    std::fs::write(&hosts, "127.0.0.1 db.test\n127.0.0.2 db.test\n").unwrap();

    let mut migrate = Command::new(binary());
    migrate.arg("migrate").env("LD_PRELOAD", "libnss_wrapper.so").env("NSS_WRAPPER_HOSTS", hosts);
    migrate.env(URL, postgres.url().replace("127.0.0.1", "db.test"));
    for name in ["SECKILL_NAMESPACE", "SECKILL_KAFKA_BROKERS"] {
        migrate.env(name, shop.setting(name));
    }
    shop.adopt("migrate", migrate).finished().await.expect_code(0);
}

#[tokio::test]
async fn tls_works_with_an_address_and_no_name() {
    let scratch = Scratch::new().unwrap();
    let authority = Authority::create(&scratch.path().join("authority")).unwrap();
    let postgres =
        Postgres::start_secure(&scratch.path().join("postgres"), &authority).await.unwrap();
    let shop = Shop::unmigrated(Vec::new()).await;
    let (port, password, ca) =
        (postgres.address().port(), postgres.password(), authority.ca_file().display());
    for tls in [String::new(), format!("sslmode=verify-full sslrootcert={ca}")] {
        let url = format!(
            "hostaddr=127.0.0.1 port={port} user=seckill password={password} dbname=postgres {tls}"
        );
        shop.run_with(&["migrate"], &[(URL, &url)]).await.expect_code(0);
    }
}

/// Only Postgres 17 and later take direct TLS, so this reads what the client opens with.
#[tokio::test]
async fn direct_tls_names_the_protocol_as_postgres_requires() {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let url = format!("postgres://seckill@{address}/shop?sslmode=require&sslnegotiation=direct");
    let shop = Shop::unmigrated(Vec::new()).await;
    shop.spawn(&["migrate"], &[(URL, &url)]);

    let (mut client, _) = listener.accept().await.unwrap();
    let mut head = [0; 5];
    client.read_exact(&mut head).await.unwrap();
    let mut hello = vec![0; u16::from_be_bytes([head[3], head[4]]).into()];
    client.read_exact(&mut hello).await.unwrap();
    assert_eq!(head[0], 22, "it is no TLS handshake");
    assert!(hello.windows(11).any(|bytes| bytes == b"\x0apostgresql"));
}
