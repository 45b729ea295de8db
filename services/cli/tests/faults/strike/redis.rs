//! Faults of Redis, which runs as a primary and two replicas under Sentinel.

use std::time::Instant;

use futures_util::future::join_all;
use nix::sys::signal::Signal::{self, SIGCONT, SIGSTOP};
use nix::unistd::Pid;
use seckill_sandbox::Redis;
use tokio::time::sleep;

use super::Strike;
use crate::probe::Recovery;
use crate::support::{eventually, until};

fn signal(node: &Redis, signal: Signal) {
    nix::sys::signal::kill(Pid::from_raw(node.pid().unwrap().cast_signed()), signal).unwrap();
}

impl Strike<'_> {
    pub(super) async fn kill_redis(&self) -> Recovery {
        let redis = &self.cluster.redis;
        let (primary, struck) = (redis.primary().await.unwrap(), Instant::now());
        join_all(redis.nodes().iter().map(|node| node.kill())).await;
        let recovery = self.during_outage(struck).await;
        primary.restart().await.unwrap();
        redis.heal().await.unwrap();
        recovery
    }

    pub(super) async fn freeze_redis(&self) -> Recovery {
        let redis = &self.cluster.redis;
        redis.nodes().iter().for_each(|node| signal(node, SIGSTOP));
        let recovery = self.during_outage(Instant::now()).await;
        redis.nodes().iter().for_each(|node| signal(node, SIGCONT));
        redis.heal().await.unwrap();
        recovery
    }

    pub(super) async fn flush_redis(&self) -> Recovery {
        // On a busy machine the Sentinels may be failing over by themselves.
        until("the primary is flushed", async || {
            self.cluster.redis.primary().await.unwrap().command(&["FLUSHALL"]).await.is_ok()
        })
        .await;
        self.probe(Instant::now()).await
    }

    pub(super) async fn fill_redis(&self) -> Recovery {
        let primary = self.cluster.redis.primary().await.unwrap();
        primary.command(&["CONFIG", "SET", "maxmemory", "1"]).await.unwrap();
        let recovery = self.during_outage(Instant::now()).await;
        primary.command(&["CONFIG", "SET", "maxmemory", "0"]).await.unwrap();
        recovery
    }

    pub(super) async fn fail_over_to_stale_redis(&self) -> Recovery {
        let redis = &self.cluster.redis;
        redis.cut_replication().await.unwrap();
        sleep(self.linger).await;
        let old = redis.primary().await.unwrap();
        let probe = async {
            until("the primary is dead", async || old.pid().is_none()).await;
            self.probe(Instant::now()).await
        };
        let (promoted, recovery) = tokio::join!(redis.fail_over(), probe);
        promoted.unwrap();
        redis.heal().await.unwrap();
        recovery
    }

    /// The old primary wakes up with its data, and is still a primary for a moment.
    pub(super) async fn fail_over_from_frozen_redis(&self) -> Recovery {
        let redis = &self.cluster.redis;
        let old = redis.primary().await.unwrap();
        signal(old, SIGSTOP);
        let recovery = self.during_outage(Instant::now()).await;
        let new = eventually("the Sentinels promote a replica", async || {
            Some(redis.primary().await.unwrap().address()).filter(|new| *new != old.address())
        })
        .await;
        signal(old, SIGCONT);
        // The Sentinels would do the same, but only after watching it for 10 s.
        old.command(&["REPLICAOF", "127.0.0.1", &new.port().to_string()]).await.unwrap();
        redis.heal().await.unwrap();
        recovery
    }
}
