//! Reaches a single Redis, the primary behind Sentinel, or a cluster, from one URL.

use std::{path::PathBuf, time::Duration};

use percent_encoding::percent_decode_str;
use redis::{
    AsyncConnectionConfig, Client, Cmd, ConnectionInfo, IntoConnectionInfo, Pipeline, RedisFuture,
    RedisResult, TlsCertificates, TlsMode, Value,
    aio::{ConnectionLike, MultiplexedConnection},
    cluster::ClusterClientBuilder,
    cluster_async::ClusterConnection,
    io::tcp::TcpSettings,
    sentinel::{SentinelClientBuilder, SentinelServerType},
};
use secrecy::{ExposeSecret, SecretString};

#[derive(Debug, Clone, clap::Args)]
#[group(id = "redis")]
#[command(next_help_heading = "Redis")]
pub struct Settings {
    /// redis://HOST:PORT, redis+sentinel://HOST:PORT,HOST:PORT/NAME or
    /// redis+cluster://HOST:PORT,HOST:PORT. Write rediss for TLS, and USER:PASSWORD@ before the hosts
    #[arg(long, env = "SECKILL_REDIS_URL", hide_env_values = true, value_name = "URL")]
    pub redis_url: SecretString,

    /// PEM file of the authorities to trust for TLS, in place of the system's
    #[arg(long, env = "SECKILL_REDIS_CA_FILE", value_name = "FILE")]
    pub redis_ca_file: Option<PathBuf>,

    /// Password of the sentinels themselves
    #[arg(
        long,
        env = "SECKILL_REDIS_SENTINEL_PASSWORD",
        hide_env_values = true,
        value_name = "PASSWORD"
    )]
    pub redis_sentinel_password: Option<SecretString>,

    /// How long to wait for Redis before bypassing it
    #[arg(long, env = "SECKILL_REDIS_TIMEOUT_MS", default_value_t = 500, value_name = "MS",
          value_parser = clap::value_parser!(u64).range(1..=60_000))]
    pub redis_timeout_ms: u64,
}

impl Settings {
    /// For a command that needs Redis's answer, and keeps no buyer waiting.
    pub fn patient(&self) -> Self {
        Self { redis_timeout_ms: self.redis_timeout_ms.max(5_000), ..self.clone() }
    }

    /// Refuses what cannot work, without needing any server.
    pub fn check(&self) -> Result<(), InvalidSettings> {
        Target::parse(self).map(drop)
    }
}

/// A setting that cannot work. It never quotes the URL, which may hold a password.
#[derive(Debug, thiserror::Error)]
pub enum InvalidSettings {
    #[error(
        "SECKILL_REDIS_URL is not like redis://HOST:PORT, redis+sentinel://HOST:PORT,HOST:PORT/NAME \
         or redis+cluster://HOST:PORT,HOST:PORT (rediss for TLS)"
    )]
    Url,
    #[error("cannot read SECKILL_REDIS_CA_FILE")]
    CaFile(#[from] std::io::Error),
    #[error("SECKILL_REDIS_CA_FILE is set, but SECKILL_REDIS_URL does not start with rediss")]
    CaWithoutTls,
}

#[derive(Debug, PartialEq)]
enum Topology {
    Single,
    Sentinel { primary: String },
    Cluster,
}

pub(crate) struct Target {
    topology: Topology,
    nodes: Vec<ConnectionInfo>,
    tls: bool,
    certificates: Option<TlsCertificates>,
    sentinel_password: Option<SecretString>,
    pub(crate) timeout: Duration,
}

impl Target {
    pub(crate) fn parse(settings: &Settings) -> Result<Self, InvalidSettings> {
        let (topology, tls, nodes) =
            parse_url(settings.redis_url.expose_secret().trim()).ok_or(InvalidSettings::Url)?;
        let root_cert = settings.redis_ca_file.as_ref().map(std::fs::read).transpose()?;
        if root_cert.is_some() && !tls {
            return Err(InvalidSettings::CaWithoutTls);
        }
        Ok(Self {
            topology,
            nodes,
            tls,
            certificates: root_cert
                .map(|root_cert| TlsCertificates { client_tls: None, root_cert: Some(root_cert) }),
            sentinel_password: settings.redis_sentinel_password.clone(),
            timeout: Duration::from_millis(settings.redis_timeout_ms),
        })
    }

    /// Makes a new connection. Behind Sentinel, that asks afresh which server is the primary.
    pub(crate) async fn connect(&self) -> RedisResult<Connection> {
        let client = match (&self.topology, self.certificates.clone()) {
            (Topology::Cluster, _) => return self.connect_to_cluster().await,
            (Topology::Sentinel { primary }, _) => self.find_primary(primary).await?,
            (Topology::Single, Some(roots)) => {
                Client::build_with_tls(self.nodes[0].clone(), roots)?
            }
            (Topology::Single, None) => Client::open(self.nodes[0].clone())?,
        };
        // The breaker sets the deadline of each call, and that of connecting. With sentinels the library's
        // shorter one stays, because they may name another primary on the next try.
        let mut config = AsyncConnectionConfig::new().set_response_timeout(None);
        if matches!(self.topology, Topology::Single) {
            config = config.set_connection_timeout(None);
        }
        client.get_multiplexed_async_connection_with_config(&config).await.map(Connection::Single)
    }

    async fn connect_to_cluster(&self) -> RedisResult<Connection> {
        // Enough retries to follow a moved slot. Both scripts are safe to run twice.
        let mut cluster = ClusterClientBuilder::new(self.nodes.clone())
            .retries(2)
            .min_retry_wait(10)
            .max_retry_wait(50)
            .tcp_settings(tcp());
        if let Some(roots) = self.certificates.clone() {
            cluster = cluster.certs(roots);
        }
        cluster.build()?.get_async_connection().await.map(Connection::Cluster)
    }

    async fn find_primary(&self, name: &str) -> RedisResult<Client> {
        let sentinels = self.nodes.iter().map(|node| node.addr().clone());
        let login = self.nodes[0].redis_settings();
        let mut builder = SentinelClientBuilder::new(sentinels, name, SentinelServerType::Master)?
            .set_client_to_redis_tcp_settings(tcp());
        if let Some(user) = login.username() {
            builder = builder.set_client_to_redis_username(user);
        }
        if let Some(password) = login.password() {
            builder = builder.set_client_to_redis_password(password);
        }
        if let Some(password) = &self.sentinel_password {
            builder = builder.set_client_to_sentinel_password(password.expose_secret());
        }
        if self.tls {
            builder = builder
                .set_client_to_redis_tls_mode(TlsMode::Secure)
                .set_client_to_sentinel_tls_mode(TlsMode::Secure);
        }
        if let Some(roots) = &self.certificates {
            builder = builder
                .set_client_to_redis_certificates(roots.clone())
                .set_client_to_sentinel_certificates(roots.clone());
        }
        builder.build()?.async_get_client().await
    }
}

fn tcp() -> TcpSettings {
    TcpSettings::default().set_nodelay(true)
}

/// Splits a URL with many hosts into one plain URL for each, which the redis crate then parses.
fn parse_url(url: &str) -> Option<(Topology, bool, Vec<ConnectionInfo>)> {
    let (scheme, rest) = url.split_once("://")?;
    let (scheme, kind) = scheme.split_once('+').unwrap_or((scheme, ""));
    let node = |url: &str| Some(url.into_connection_info().ok()?.set_tcp_settings(tcp()));
    let (login, rest) = rest.split_at(rest.rfind('@').map_or(0, |at| at + 1));
    let (hosts, path) = rest.split_once('/').unwrap_or((rest, ""));
    let topology = match (kind, path) {
        ("", _) => Topology::Single,
        ("cluster", "") => Topology::Cluster,
        ("sentinel", name) if !name.is_empty() && !name.contains('/') => {
            Topology::Sentinel { primary: percent_decode_str(name).decode_utf8().ok()?.into() }
        }
        _ => return None,
    };
    let nodes = hosts.split(',').map(|host| node(&format!("{scheme}://{login}{}", host.trim())));
    let nodes: Vec<_> =
        if kind.is_empty() { vec![node(url)?] } else { nodes.collect::<Option<_>>()? };
    // The redis crate takes other spellings than `rediss`, and a primary must not get less than its sentinels.
    let tls = matches!(nodes.first()?.addr(), redis::ConnectionAddr::TcpTls { .. });
    Some((topology, tls, nodes))
}

#[derive(Clone)]
pub(crate) enum Connection {
    Single(MultiplexedConnection),
    Cluster(ClusterConnection),
}

impl ConnectionLike for Connection {
    fn req_packed_command<'a>(&'a mut self, command: &'a Cmd) -> RedisFuture<'a, Value> {
        match self {
            Self::Single(single) => single.req_packed_command(command),
            Self::Cluster(cluster) => cluster.req_packed_command(command),
        }
    }

    fn req_packed_commands<'a>(
        &'a mut self,
        commands: &'a Pipeline,
        offset: usize,
        count: usize,
    ) -> RedisFuture<'a, Vec<Value>> {
        match self {
            Self::Single(single) => single.req_packed_commands(commands, offset, count),
            Self::Cluster(cluster) => cluster.req_packed_commands(commands, offset, count),
        }
    }

    fn get_db(&self) -> i64 {
        match self {
            Self::Single(single) => single.get_db(),
            Self::Cluster(cluster) => cluster.get_db(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_host_of_a_url_gets_the_login() {
        let (topology, tls, nodes) =
            parse_url("rediss+sentinel://shop:p%40ss@a:1, b:2/sale").unwrap();
        assert_eq!((topology, tls), (Topology::Sentinel { primary: "sale".into() }, true));
        let hosts: Vec<_> = nodes.iter().map(|node| node.addr().to_string()).collect();
        assert_eq!(hosts, ["a:1", "b:2"]);
        assert_eq!(nodes[1].redis_settings().password(), Some("p@ss"));
    }

    #[test]
    fn urls_that_name_no_topology_are_refused() {
        for url in ["localhost:6379", "redis+sentinel://a:1", "redis+ring://a:1", "http://a:1"] {
            assert!(parse_url(url).is_none(), "{url}");
        }
    }
}

#[cfg(test)]
mod fuzz {
    use redis::ConnectionAddr;

    use super::*;

    #[test]
    fn all_nodes_of_a_url_have_one_login_and_tls_if_it_asks_for_that() {
        let urls = [
            "rediss://me:pw@a:1/2",
            "redis+cluster://:p%40@a:1,b:2",
            "REDISS+sentinel://:pw@a,[::1]:2/main",
        ];
        seckill_fuzz::texts(&urls, |url| {
            let Some((_, tls, nodes)) = parse_url(url) else { return false };
            for node in &nodes {
                assert_eq!(matches!(node.addr(), ConnectionAddr::TcpTls { .. }), tls);
                assert_eq!(node.redis_settings().password(), nodes[0].redis_settings().password());
            }
            true
        });
    }
}
