//! Private Postgres, Redis and Kafka servers for trying and testing seckill.
//!
//! They are the real programs, on free loopback ports, with their data and logs in a folder that the
//! caller names. None outlives the process that started it, however that process ends. Nothing here is
//! tied to a tokio runtime, so a server started on one may be used and stopped from another.
//!
//! [`Sandbox`] is one plain server of each kind. Tests also use the topologies of production:
//! [`PostgresPair`], [`RedisSentinel`], [`RedisCluster`], [`KafkaCluster`], and each server's
//! `start_secure` with an [`Authority`].

mod authority;
mod cleanup;
mod disk;
mod error;
mod folder;
mod kafka;
mod port;
mod postgres;
mod process;
mod programs;
mod redis;
mod scratch;
mod server;

use std::path::Path;

use crate::folder::Folder;
pub use crate::{
    authority::Authority,
    disk::Disk,
    error::Error,
    kafka::{Kafka, KafkaCluster, kafka_jars},
    postgres::{Frozen, Postgres, PostgresPair},
    redis::{Redis, RedisCluster, RedisSentinel},
    scratch::Scratch,
};

/// The `SECKILL_*` environment variables that point a role at a server.
pub type Settings = Vec<(&'static str, String)>;

/// Extra settings for each server, by the server's own names. They override the sandbox's.
#[derive(Clone, Copy, Debug, Default)]
pub struct Options<'a> {
    pub postgres: &'a [(&'a str, &'a str)],
    pub redis: &'a [(&'a str, &'a str)],
    pub kafka: &'a [(&'a str, &'a str)],
}

/// One Postgres, one Redis and one Kafka. Dropping it ends them abruptly; [`Sandbox::stop`] is gentle.
pub struct Sandbox {
    pub postgres: Postgres,
    pub redis: Redis,
    pub kafka: Kafka,
    _folder: Folder,
}

impl Sandbox {
    /// Starts the three servers on the data in `dir`, creating it if need be, and waits until all are ready.
    pub async fn start(dir: &Path, options: Options<'_>) -> Result<Self, Error> {
        let folder = Folder::claim(dir)?;
        let [postgres_dir, redis_dir, kafka_dir] =
            ["postgres", "redis", "kafka"].map(|name| folder.join(name));
        let (postgres, redis, kafka) = tokio::try_join!(
            Postgres::start(&postgres_dir, options.postgres),
            Redis::start(&redis_dir, options.redis),
            Kafka::start(&kafka_dir, options.kafka),
        )?;
        Ok(Self { postgres, redis, kafka, _folder: folder })
    }

    pub fn settings(&self) -> Settings {
        [self.postgres.settings(), self.redis.settings(), self.kafka.settings()].concat()
    }

    /// Shuts the servers down cleanly. Their data stays for a later start.
    pub async fn stop(&self) {
        tokio::join!(self.postgres.stop(), self.redis.stop(), self.kafka.stop());
    }

    /// Resolves if a server ends without having been stopped or killed from here.
    pub async fn exited(&self) -> Error {
        tokio::select! {
            error = self.postgres.exited() => error,
            error = self.redis.exited() => error,
            error = self.kafka.exited() => error,
        }
    }
}

/// A fresh password, made of characters that need no escaping in a URL or a configuration file.
fn random_password() -> String {
    format!("{:032x}", rand::random::<u128>())
}
