//! An idle connection is kept for long, and slow headers still get little time.

use std::time::{Duration, Instant};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpStream,
    time::{sleep, timeout},
};

use crate::support::{Api, Shop, binary};

const PATIENCE: Duration = Duration::from_secs(90);
const HEADER_DEADLINE: Duration = Duration::from_secs(10);
const AN_HOUR: (&str, &str) = ("SECKILL_IDLE_TIMEOUT_SECONDS", "3600");

struct Connection(TcpStream);

impl Connection {
    /// A connection that has had one answer.
    async fn kept_alive(api: &Api) -> Self {
        let mut connection = Self(TcpStream::connect(api.address).await.unwrap());
        connection.ask().await;
        connection
    }

    async fn ask(&mut self) {
        self.0.write_all(b"GET /healthz HTTP/1.1\r\n\r\n").await.unwrap();
        let mut heard = Vec::new();
        while !heard.ends_with(b"\r\n\r\nok") {
            let byte = timeout(PATIENCE, self.0.read_u8()).await.expect("no answer came");
            heard.push(byte.expect("the api closed the connection"));
        }
    }

    async fn closed(&mut self) {
        let read = timeout(PATIENCE, self.0.read_u8()).await.expect("the connection stayed open");
        assert!(read.is_err(), "the api sent something");
    }
}

#[tokio::test]
async fn an_idle_connection_outlasts_the_header_deadline_and_ends_at_its_setting() {
    let shop = Shop::migrated().await;
    let usual = shop.start("api").await.api();
    let brief = shop.start_with("api", &[("SECKILL_IDLE_TIMEOUT_SECONDS", "13")]).await.api();
    let mut kept = Connection::kept_alive(&usual).await;

    let began = Instant::now();
    Connection::kept_alive(&brief).await.closed().await;
    assert!(began.elapsed() >= Duration::from_secs(13));
    kept.ask().await;

    let never = [("SECKILL_IDLE_TIMEOUT_SECONDS", "0")];
    shop.run_with(&["api"], &never).await.expect_code(2).expect_text(never[0].0);
}

#[tokio::test]
async fn slow_headers_do_not_get_the_idle_time() {
    let shop = Shop::migrated().await;
    let api = shop.start_with("api", &[AN_HOUR]).await.api();
    let silent =
        async { Connection(TcpStream::connect(api.address).await.unwrap()).closed().await };
    let dripping = async {
        let mut connection = Connection::kept_alive(&api).await;
        sleep(Duration::from_secs(3)).await;
        let began = Instant::now();
        connection.0.write_all(b"GET /healthz HTTP/1.1\r\nSlow: ").await.unwrap();
        while connection.0.write_all(b"a").await.is_ok() {
            assert!(began.elapsed() < PATIENCE, "each byte bought more time");
            sleep(Duration::from_millis(500)).await;
        }
        assert!(began.elapsed() >= HEADER_DEADLINE, "the idle time was counted against it");
    };
    tokio::join!(silent, dripping);
}

#[tokio::test]
async fn a_crowd_cannot_take_the_files_that_the_api_needs_for_itself() {
    let shop = Shop::migrated().await;
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", r#"ulimit -n 200 && exec "$0" api"#]).arg(binary());
    for name in ["NAMESPACE", "DATABASE_URL", "REDIS_URL", "JWT_SECRET", "LISTEN", "OPS_LISTEN"] {
        let name = format!("SECKILL_{name}");
        limited.env(&name, shop.setting(&name));
    }
    let role = shop.adopt("api", limited);
    role.ready().await;

    let mut crowd = Vec::new();
    for _ in 0..250 {
        crowd.push(TcpStream::connect(role.api().address).await.unwrap());
    }
    sleep(Duration::from_secs(1)).await;

    // It is the first use of the api's pool, so it must open a connection to Postgres.
    role.api().get("/v1/orders").by("ann").await.expect(200);
    assert!(!role.log().contains("cannot accept"), "{}", role.log());
}
