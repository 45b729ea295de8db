//! A private Redis server that never evicts.

use std::net::SocketAddr;
use std::path::Path;
use std::process::{Command, Stdio};

use nix::sys::signal::Signal;

use crate::folder::Folder;
use crate::port::Port;
use crate::server::{Kind, Server, controls};
use crate::{Error, Settings, programs};

const KIND: Kind = Kind {
    name: "Redis",
    ready: "Ready to accept connections",
    held: &[],
    stop: Signal::SIGTERM,
    abort: Signal::SIGKILL,
};

const DEFAULTS: [(&str, &str); 3] = [
    ("bind", "127.0.0.1"),
    ("maxmemory-policy", "noeviction"),
    // With a save point a clean stop keeps the data, and one a day spares a sale the pause of a fork.
    ("save", "86400 1"),
];

pub struct Redis {
    server: Server,
    port: Port,
    _folder: Folder,
}

impl Redis {
    pub async fn start(dir: &Path) -> Result<Self, Error> {
        Self::start_with(dir, &[]).await
    }

    /// `extra` holds directives as `redis.conf` spells them.
    pub async fn start_with(dir: &Path, extra: &[(&str, &str)]) -> Result<Self, Error> {
        let program = programs::redis("server").await?;
        let folder = Folder::claim(dir)?;
        let port = Port::claim()?;
        let mut config = format!("port {}\n", port.number());
        config
            .extend(DEFAULTS.iter().chain(extra).map(|(name, value)| format!("{name} {value}\n")));
        folder.write("redis.conf", &config)?;
        let dir = folder.path().to_owned();
        let server = Server::new(&KIND, folder.join("log"), move || {
            let mut command = Command::new(&program);
            command.arg("redis.conf").current_dir(&dir).stdin(Stdio::null());
            Ok(command)
        });
        server.start().await?;
        Ok(Self { server, port, _folder: folder })
    }

    controls!();

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    pub fn url(&self) -> String {
        format!("redis://{}", self.address())
    }

    pub fn settings(&self) -> Settings {
        vec![("SECKILL_REDIS_URL", self.url())]
    }
}
