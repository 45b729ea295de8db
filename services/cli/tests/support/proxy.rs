//! A TCP proxy before Postgres that counts transactions, and can spoil a connection at a COMMIT.

use std::io;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use seckill_sandbox::Postgres;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::oneshot;

/// Longer than every deadline of a role.
const SILENCE: Duration = Duration::from_secs(30);

/// Either way the client never hears the outcome.
#[derive(Clone, Copy, Debug)]
pub struct Mishap {
    /// Whether Postgres gets the COMMIT.
    pub commits: bool,
    /// Whether both ends are left waiting, in place of being cut off.
    pub silent: bool,
}

struct Trap {
    marker: String,
    mishap: Mishap,
    sprung: oneshot::Sender<()>,
}

#[derive(Default)]
struct State {
    trap: Mutex<Option<Trap>>,
    transactions: AtomicUsize,
}

/// It runs until the test's runtime ends.
pub struct Proxy {
    /// To use as `SECKILL_DATABASE_URL`.
    pub url: String,
    state: Arc<State>,
}

impl Proxy {
    pub async fn before(postgres: &Postgres) -> Self {
        Self::before_all(std::slice::from_ref(postgres)).await
    }

    /// One port for each of `servers`, which share a login. The URL lists them in the same order.
    pub async fn before_all(servers: &[Postgres]) -> Self {
        let (state, mut hosts) = (Arc::<State>::default(), Vec::new());
        for server in servers.iter().map(Postgres::address) {
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            hosts.push(listener.local_addr().unwrap().to_string());
            let shared = state.clone();
            tokio::spawn(async move {
                while let Ok((client, _)) = listener.accept().await {
                    tokio::spawn(forward(client, server, shared.clone()));
                }
            });
        }
        let url = servers[0].url().replace(&servers[0].address().to_string(), &hosts.join(","));
        Self { url, state }
    }

    /// Spoils the next transaction that sends `marker` and then commits. The receiver tells when, and
    /// dropping it calls that off.
    pub fn spoil(&self, marker: &str, mishap: Mishap) -> oneshot::Receiver<()> {
        let (sprung, receiver) = oneshot::channel();
        *self.state.trap.lock().unwrap() = Some(Trap { marker: marker.into(), mishap, sprung });
        receiver
    }

    pub fn transactions(&self) -> usize {
        self.state.transactions.load(Ordering::Relaxed)
    }
}

async fn forward(mut client: TcpStream, server: SocketAddr, state: Arc<State>) -> io::Result<()> {
    let mut server = TcpStream::connect(server).await?;
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let ((mut from_client, mut to_client), (mut from_server, mut to_server)) =
        (client.split(), server.split());
    let requests = async {
        let (mut buffer, mut marked) = (vec![0; 64 * 1024], false);
        loop {
            let length = from_client.read(&mut buffer).await?;
            let sent = &buffer[..length];
            if sent.is_empty() {
                return Err(io::Error::from(io::ErrorKind::UnexpectedEof));
            }
            // A simple query starts with a tag and four bytes of length.
            let is_query = |word: &[u8]| sent.get(5..).is_some_and(|sql| sql.starts_with(word));
            if is_query(b"BEGIN") {
                state.transactions.fetch_add(1, Ordering::Relaxed);
                marked = false;
            }
            let sprung = state.trap.lock().unwrap().take_if(|trap| {
                marked |= String::from_utf8_lossy(sent).contains(&trap.marker);
                marked && is_query(b"COMMIT") && !trap.sprung.is_closed()
            });
            match sprung {
                Some(trap) => return Ok(trap),
                None => to_server.write_all(sent).await?,
            }
        }
    };
    let Trap { mishap, sprung, .. } = tokio::select! {
        trap = requests => trap?,
        ended = tokio::io::copy(&mut from_server, &mut to_client) => return ended.map(drop),
    };
    if mishap.commits {
        server.write_all(b"Q\0\0\0\x0bCOMMIT\0").await?;
        server.read_u8().await?;
    }
    let _ = sprung.send(());
    if mishap.silent {
        tokio::time::sleep(SILENCE).await;
    }
    Ok(())
}
