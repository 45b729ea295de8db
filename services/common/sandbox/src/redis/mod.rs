//! A private Redis server that never evicts, alone or as a node of a larger topology.

mod access;
mod cluster;
mod sentinel;

use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;

use self::access::Access;
pub use self::{cluster::RedisCluster, sentinel::RedisSentinel};
use crate::folder::Folder;
use crate::port::Port;
use crate::server::{Kind, Server, controls};
use crate::{Error, Settings, programs};

const DATA: Kind = Kind {
    name: "Redis",
    ready: "Ready to accept connections",
    held: &[],
    stop: Signal::SIGTERM,
    abort: Signal::SIGKILL,
};

const DATA_DEFAULTS: [(&str, &str); 2] = [
    ("maxmemory-policy", "noeviction"),
    // With a save point a clean stop keeps the data, and one a day spares a sale the pause of a fork.
    ("save", "86400 1"),
];

pub struct Redis {
    server: Server,
    port: Port,
    access: Access,
    _folder: Folder,
}

impl Redis {
    /// `extra` holds directives as `redis.conf` spells them.
    pub async fn start(dir: &Path, extra: &[(&str, &str)]) -> Result<Self, Error> {
        Self::start_data(dir, &Access::default(), extra).await
    }

    /// A server that takes only TLS connections with a password.
    pub async fn start_secure(dir: &Path, authority: &crate::Authority) -> Result<Self, Error> {
        Self::start_data(dir, &Access::with_password(Some(authority)), &[]).await
    }

    async fn start_data(
        dir: &Path,
        access: &Access,
        extra: &[(&str, &str)],
    ) -> Result<Self, Error> {
        Self::launch(dir, &DATA, &[], access, &[&DATA_DEFAULTS, extra].concat()).await
    }

    async fn launch(
        dir: &Path,
        kind: &'static Kind,
        flags: &'static [&str],
        access: &Access,
        directives: &[(&str, &str)],
    ) -> Result<Self, Error> {
        let program = programs::redis("server").await?;
        let folder = Folder::claim(dir)?;
        let port = Port::claim()?;
        let mut config = access.configure(&folder, &port)?;
        config.extend(directives.iter().map(|(name, value)| format!("{name} {value}\n")));
        folder.write("redis.conf", &config)?;
        let dir = folder.path().to_owned();
        let server = Server::new(kind, folder.join("log"), move || {
            let mut command = Command::new(&program);
            command.arg("redis.conf").args(flags).current_dir(&dir).stdin(Stdio::null());
            Ok(command)
        });
        server.start().await?;
        Ok(Self { server, port, access: access.clone(), _folder: folder })
    }

    controls!();

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    pub fn password(&self) -> Option<&str> {
        self.access.password.as_deref()
    }

    pub fn url(&self) -> String {
        self.access.url("", std::slice::from_ref(self))
    }

    pub fn settings(&self) -> Settings {
        self.access.settings(self.url())
    }

    /// Runs one command with `redis-cli`, and returns what that prints: a line for each value.
    pub async fn command(&self, words: &[&str]) -> Result<String, Error> {
        self.access.run_cli(&self.port, words).await
    }
}
