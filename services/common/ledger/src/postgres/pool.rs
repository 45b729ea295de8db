//! Pools of connections that follow the primary when it moves to another host.

use std::{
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
use seckill_telemetry::chain;
use tokio::time::timeout;
use tokio_postgres::{AsyncMessage, SimpleQueryMessage, error::Severity};

use crate::postgres::connect::Target;

const POOL_WAIT: Duration = Duration::from_secs(3);
/// How long a host is tried alone before the next one is tried at the same time.
const HEAD_START: Duration = Duration::from_millis(250);

type Cause = Box<dyn std::error::Error + Send + Sync>;
pub(crate) type Pool = managed::Pool<Manager>;
pub(crate) type Pooled = managed::Object<Manager>;

/// The hosts of one connection string, and what all the pools on them have learned.
pub(crate) struct Hosts {
    target: Target,
    /// The host to try first.
    favourite: AtomicUsize,
    /// Connections from an earlier generation are not used again.
    generation: AtomicU64,
}

pub(crate) struct Connection {
    pub client: ClientWrapper,
    /// Set when the server sends a warning.
    pub warned: Arc<AtomicBool>,
    /// The `synchronous_commit` that waits for the standby, and no less than the server's own.
    pub durable_commit: &'static str,
    hosts: Arc<Hosts>,
    host: usize,
    generation: u64,
}

pub(crate) struct Manager(Arc<Hosts>);

impl Hosts {
    pub(crate) fn new(target: Target) -> Arc<Self> {
        Arc::new(Self { target, favourite: 0.into(), generation: 0.into() })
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

    /// Connects to the first host that accepts the login. A host that does not answer delays the
    /// next one only by `HEAD_START`.
    async fn connect(self: &Arc<Self>) -> Result<Connection, Cause> {
        let (count, first) = (self.target.hosts.len(), self.favourite.load(Relaxed));
        let mut untried = (0..count).map(|offset| (first + offset) % count);
        let (mut attempts, mut failures) = (FuturesUnordered::new(), Vec::new());
        while failures.len() < count {
            attempts
                .extend(untried.next().map(|host| async move { (host, self.log_in(host).await) }));
            match timeout(HEAD_START, attempts.next()).await.ok().flatten() {
                Some((host, Ok(connection))) => {
                    self.favourite.store(host, Relaxed);
                    return Ok(connection);
                }
                Some((_, Err(cause))) if count == 1 => return Err(cause),
                // The host is given by its number. In a mistyped connection string, its name could
                // be a piece of the password.
                Some((host, Err(cause))) => {
                    failures.push(format!("host {}: {}", host + 1, chain(&*cause)))
                }
                None => {}
            }
        }
        failures.sort();
        Err(failures.join("; ").into())
    }

    async fn log_in(self: &Arc<Self>, host: usize) -> Result<Connection, Cause> {
        let generation = self.generation.load(Relaxed);
        let attempt = async {
            let (client, mut socket) =
                self.target.hosts[host].connect(self.target.tls.clone()).await?;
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
                generation,
            })
        };
        let limit = self.target.timeout;
        timeout(limit, attempt)
            .await
            .unwrap_or_else(|_| Err(format!("no answer within {limit:?}").into()))
    }
}

impl Connection {
    /// Records that this server does not answer or is read-only. The idle connections of every pool
    /// lead to the same server and would fail in the same way, so none of them is used again. New
    /// connections try the next host first, because an old primary still accepts logins after its
    /// standby has been promoted.
    pub(crate) fn distrust_server(&self) {
        let Hosts { target, favourite, generation } = &*self.hosts;
        if generation
            .compare_exchange(self.generation, self.generation + 1, Relaxed, Relaxed)
            .is_ok()
        {
            favourite.store((self.host + 1) % target.hosts.len(), Relaxed);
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
