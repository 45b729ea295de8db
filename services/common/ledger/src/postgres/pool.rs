//! Pools of connections that follow the primary when it moves to another host.

use std::{
    net::IpAddr,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    time::Duration,
};

use deadpool::{
    Runtime,
    managed::{self, Metrics, QueueMode, RecycleError, RecycleResult},
};
use deadpool_postgres::ClientWrapper;
use futures_util::{
    StreamExt,
    stream::{self, FuturesUnordered},
};
use parking_lot::Mutex;
use seckill_telemetry::chain;
use tokio::{net::lookup_host, time::timeout};
use tokio_postgres::{AsyncMessage, SimpleQueryMessage, config::Host, error::Severity};

use crate::postgres::{answering::Answering, connect::Target};

const POOL_WAIT: Duration = Duration::from_secs(3);
/// How long a host or an address is tried alone before the next one is tried at the same time.
const HEAD_START: Duration = Duration::from_millis(250);

type Cause = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Pool = managed::Pool<Manager>;
pub(crate) type Pooled = managed::Object<Manager>;

/// The hosts of one connection string, and what all the pools on them have learned.
pub(crate) struct Hosts {
    target: Target,
    /// The host to try first.
    favourite: AtomicUsize,
    /// The address that was reached last, and whether it has been distrusted since.
    last_address: Mutex<Option<(IpAddr, bool)>>,
    /// Connections from an earlier generation are not used again.
    generation: AtomicU64,
    pub answering: Answering,
}

pub(crate) struct Connection {
    pub client: ClientWrapper,
    /// Set when the server sends a warning.
    pub warned: Arc<AtomicBool>,
    /// The `synchronous_commit` that waits for the standby, and no less than the server's own.
    pub durable_commit: &'static str,
    pub hosts: Arc<Hosts>,
    host: usize,
    address: Option<IpAddr>,
    generation: u64,
}

pub(crate) struct Manager(Arc<Hosts>);

impl Hosts {
    pub(crate) fn new(target: Target) -> Arc<Self> {
        Arc::new(Self {
            target,
            favourite: 0.into(),
            last_address: Mutex::default(),
            generation: 0.into(),
            answering: Answering::default(),
        })
    }

    pub(crate) fn pool(self: &Arc<Self>, connections: usize) -> Pool {
        Pool::builder(Manager(Arc::clone(self)))
            .max_size(connections)
            // The connection that was used last has its statements prepared, and its caches warm.
            .queue_mode(QueueMode::Lifo)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(POOL_WAIT))
            .build()
            .expect("a pool with a runtime builds")
    }

    /// Connects to the first host that accepts the login.
    async fn connect(self: &Arc<Self>) -> Result<Connection, Cause> {
        let (count, first) = (self.target.hosts.len(), self.favourite.load(Relaxed));
        let connection = race("host", count, first, |host| self.connect_to(host)).await?;
        self.favourite.store(connection.host, Relaxed);
        *self.last_address.lock() = connection.address.map(|address| (address, false));
        Ok(connection)
    }

    /// Connects to the first of a host's addresses that accepts the login. tokio-postgres would try
    /// them one after another, and never get past one that is silent.
    async fn connect_to(self: &Arc<Self>, host: usize) -> Result<Connection, Cause> {
        let config = &self.target.hosts[host];
        let ([Host::Tcp(name)], []) = (config.get_hosts(), config.get_hostaddrs()) else {
            return self.log_in(host, None).await;
        };
        let found = timeout(self.target.timeout, lookup_host((name.as_str(), 0))).await;
        let found = found.map_err(|_| "looking up the host's name takes too long")??;
        let addresses: Vec<IpAddr> = found.map(|address| address.ip()).collect();
        let first = self.last_address.lock().and_then(|(last, is_distrusted)| {
            Some(
                addresses.iter().position(|address| *address == last)? + usize::from(is_distrusted),
            )
        });
        let attempt = |index: usize| self.log_in(host, Some(addresses[index]));
        race("address", addresses.len(), first.unwrap_or(0), attempt).await
    }

    async fn log_in(
        self: &Arc<Self>,
        host: usize,
        address: Option<IpAddr>,
    ) -> Result<Connection, Cause> {
        let generation = self.generation.load(Relaxed);
        let mut config = self.target.hosts[host].clone();
        if let Some(address) = address {
            config.hostaddr(address);
        }
        let attempt = async {
            let (client, mut socket) = config.connect(self.target.tls.clone()).await?;
            let warned = Arc::<AtomicBool>::default();
            let flag = Arc::clone(&warned);
            // When the socket fails, the statements that were waiting report it.
            let task = tokio::spawn(async move {
                let mut messages = stream::poll_fn(|context| socket.poll_message(context));
                while let Some(Ok(message)) = messages.next().await {
                    if let AsyncMessage::Notice(notice) = message {
                        flag.fetch_or(notice.parsed_severity() == Some(Severity::Warning), Relaxed);
                    }
                }
            });
            let client = ClientWrapper::new(client, task);
            let applies = client.simple_query("SHOW synchronous_commit").await?.iter().any(
                |message| matches!(message, SimpleQueryMessage::Row(row) if row.get(0) == Some("remote_apply")),
            );
            let durable_commit = if applies { "remote_apply" } else { "on" };
            Ok(Connection {
                client,
                warned,
                durable_commit,
                hosts: Arc::clone(self),
                host,
                address,
                generation,
            })
        };
        let limit = self.target.timeout;
        timeout(limit, attempt)
            .await
            .unwrap_or_else(|_| Err(format!("no answer within {limit:?}").into()))
    }
}

/// Makes `count` attempts, beginning with number `first`, until one succeeds. One that does not
/// answer delays the next only by `HEAD_START`.
async fn race<F: Future<Output = Result<Connection, Cause>>>(
    noun: &str,
    count: usize,
    first: usize,
    attempt: impl Fn(usize) -> F,
) -> Result<Connection, Cause> {
    let (mut attempts, mut failures, mut begun) = (FuturesUnordered::new(), Vec::new(), 0);
    while failures.len() < count {
        if begun < count {
            let index = (first + begun) % count;
            let next = attempt(index);
            attempts.push(async move { (index, next.await) });
            begun += 1;
        }
        match timeout(HEAD_START, attempts.next()).await.ok().flatten() {
            Some((_, Ok(connection))) => return Ok(connection),
            Some((_, Err(cause))) if count == 1 => return Err(cause),
            // It is given by its number. In a mistyped connection string, a host's name could be a
            // piece of the password.
            Some((index, Err(cause))) => {
                failures.push(format!("{noun} {}: {}", index + 1, chain(&*cause)))
            }
            None => {}
        }
    }
    failures.sort();
    Err(failures.join("; ").into())
}

impl Connection {
    /// Records that this server does not answer or is read-only. The idle connections of every pool
    /// lead to the same server and would fail in the same way, so none of them is used again. New
    /// connections try the next host or address first, because an old primary still accepts logins after its
    /// standby has been promoted.
    pub(crate) fn distrust_server(&self) {
        let Hosts { target, favourite, last_address, generation, .. } = &*self.hosts;
        if generation
            .compare_exchange(self.generation, self.generation + 1, Relaxed, Relaxed)
            .is_ok()
        {
            favourite.store((self.host + 1) % target.hosts.len(), Relaxed);
            *last_address.lock() = self.address.map(|address| (address, true));
        }
    }

    /// Interrupts the running statement and closes the connection. Closing alone would not do: a commit
    /// that waits for a standby keeps its backend and its locks for as long as the standby is gone.
    pub(crate) async fn cancel(self) {
        let Target { tls, timeout: limit, .. } = &self.hosts.target;
        let cancel = async {
            self.client.cancel_token().cancel_query(tls.clone()).await?;
            // A pooler passes the request on only while this connection is open.
            self.client.batch_execute("ROLLBACK").await
        };
        // The caller has already reported that the server is silent.
        let _ = timeout(*limit, cancel).await;
    }
}

impl managed::Manager for Manager {
    type Type = Connection;
    type Error = Cause;

    async fn create(&self) -> Result<Connection, Cause> {
        self.0.connect().await
    }

    async fn recycle(&self, connection: &mut Connection, _: &Metrics) -> RecycleResult<Cause> {
        if connection.client.is_closed() || connection.generation != self.0.generation.load(Relaxed)
        {
            return Err(RecycleError::message(
                "the connection is closed or its server is in doubt",
            ));
        }
        Ok(())
    }
}
