//! A Redis primary and two replicas, watched by three Sentinels. The Sentinels have a password of their own.
//!
//! To fail over to a stale replica: [`RedisSentinel::cut_replication`], let the primary take some writes, then
//! [`RedisSentinel::fail_over`].

use std::path::Path;

use super::{Access, DATA, Redis};
use crate::server::{Kind, wait_until};
use crate::{Authority, Error, Settings};

const SENTINEL: Kind = Kind { name: "Redis Sentinel", ready: "+monitor", ..DATA };
const NAME: &str = "seckill";
const REPLICAS: usize = 2;
const SENTINELS: usize = 3;
const QUORUM: usize = 2;
/// Sentinel promotes no replica that has been cut off for ten times as long as this.
const DOWN_AFTER_MS: u32 = 1_000;
const FAILOVER_TIMEOUT_MS: u32 = 3_000;

pub struct RedisSentinel {
    sentinels: Vec<Redis>,
    nodes: Vec<Redis>,
    access: Access,
}

impl RedisSentinel {
    pub async fn start(dir: &Path, tls: Option<&Authority>) -> Result<Self, Error> {
        let access = Access::with_password(tls);
        let password = access.password.as_deref().unwrap_or_default();
        let common = [
            ("masterauth", password),
            ("repl-diskless-sync-delay", "0"),
            ("repl-ping-replica-period", "1"),
        ];
        let mut nodes = vec![Redis::start_data(&dir.join("node-0"), &access, &common).await?];
        let primary = format!("127.0.0.1 {}", nodes[0].port.number());
        for number in 1..=REPLICAS {
            let directives = [&common[..], &[("replicaof", &primary)]].concat();
            nodes.push(
                Redis::start_data(&dir.join(format!("node-{number}")), &access, &directives)
                    .await?,
            );
        }
        // Sentinels ask the primary for its replicas when they start, and then only every 10 s.
        wait_until("the Redis replicas follow their primary", || followed(&nodes[0])).await?;

        let watch = [
            format!("monitor {NAME} {primary} {QUORUM}"),
            format!("auth-pass {NAME} {password}"),
            format!("down-after-milliseconds {NAME} {DOWN_AFTER_MS}"),
            format!("failover-timeout {NAME} {FAILOVER_TIMEOUT_MS}"),
        ];
        let watch = watch.each_ref().map(|line| ("sentinel", line.as_str()));
        let sentinel_access = Access::with_password(tls);
        let mut sentinels = Vec::new();
        for number in 0..SENTINELS {
            let dir = dir.join(format!("sentinel-{number}"));
            sentinels.push(
                Redis::launch(&dir, &SENTINEL, &["--sentinel"], &sentinel_access, &watch).await?,
            );
        }
        let everyone = format!("slaves={REPLICAS},sentinels={SENTINELS}");
        for sentinel in &sentinels {
            let complete =
                || async { Ok(sentinel.command(&["INFO", "sentinel"]).await?.contains(&everyone)) };
            wait_until("the Sentinels know each other and the replicas", complete).await?;
        }
        Ok(Self { sentinels, nodes, access })
    }

    pub fn settings(&self) -> Settings {
        let mut settings = self
            .access
            .settings(format!("{}/{NAME}", self.access.url("+sentinel", &self.sentinels)));
        settings.extend(
            self.sentinels[0]
                .password()
                .map(|word| ("SECKILL_REDIS_SENTINEL_PASSWORD", word.to_owned())),
        );
        settings
    }

    /// The primary and the replicas, whichever is which by now.
    pub fn nodes(&self) -> &[Redis] {
        &self.nodes
    }

    pub fn sentinels(&self) -> &[Redis] {
        &self.sentinels
    }

    /// The node that the first running Sentinel names as the primary. It may be dead.
    pub async fn primary(&self) -> Result<&Redis, Error> {
        let sentinel = self
            .sentinels
            .iter()
            .find(|sentinel| sentinel.pid().is_some())
            .unwrap_or(&self.sentinels[0]);
        let reply = sentinel.command(&["SENTINEL", "GET-MASTER-ADDR-BY-NAME", NAME]).await?;
        let port = reply.lines().nth(1).and_then(|port| port.parse().ok());
        self.nodes.iter().find(|node| Some(node.port.number()) == port).ok_or(Error::Refused(reply))
    }

    pub async fn replicas(&self) -> Result<Vec<&Redis>, Error> {
        let primary = self.primary().await?.address();
        Ok(self.nodes.iter().filter(|node| node.address() != primary).collect())
    }

    /// Keeps the primary's writes from the replicas until it is next restarted. Fail over within 8 s.
    pub async fn cut_replication(&self) -> Result<(), Error> {
        let primary = self.primary().await?;
        primary.command(&["ACL", "SETUSER", "default", "-psync", "-sync"]).await?;
        primary.command(&["CLIENT", "KILL", "TYPE", "replica"]).await.map(drop)
    }

    /// Crashes the primary, and waits until the Sentinels have promoted a replica. Returns the crashed node.
    pub async fn fail_over(&self) -> Result<&Redis, Error> {
        let old = self.primary().await?;
        old.kill().await;
        let promoted = || async { Ok(self.primary().await?.address() != old.address()) };
        wait_until("the Sentinels promote a replica", promoted).await?;
        Ok(old)
    }

    /// Restarts the nodes that are down, and waits until both replicas follow the primary.
    pub async fn heal(&self) -> Result<(), Error> {
        for node in self.nodes.iter().filter(|node| node.pid().is_none()) {
            node.restart().await?;
            let primary = self.primary().await?;
            if node.address() != primary.address() {
                // The Sentinels would do the same, but only after watching it for 10 s.
                node.command(&["REPLICAOF", "127.0.0.1", &primary.port.number().to_string()])
                    .await?;
            }
        }
        let whole = || async { followed(self.primary().await?).await };
        wait_until("the Redis replicas follow their primary", whole).await
    }

    pub async fn stop(&self) {
        // Replicas first, or the primary would wait for them to catch up.
        for server in self.sentinels.iter().chain(self.nodes.iter().rev()) {
            server.stop().await;
        }
    }
}

async fn followed(primary: &Redis) -> Result<bool, Error> {
    Ok(primary.command(&["INFO", "replication"]).await?.matches("state=online").count() == REPLICAS)
}
