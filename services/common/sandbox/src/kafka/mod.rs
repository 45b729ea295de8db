//! Private Apache Kafka in KRaft mode: nodes that are each both a broker and a controller.

mod cluster;
mod jars;
mod jvm;
mod login;

use std::net::SocketAddr;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nix::sys::signal::Signal;

pub use self::cluster::KafkaCluster;
pub use self::jars::locate as kafka_jars;
use self::jvm::Jvm;
use crate::folder::Folder;
use crate::port::Port;
use crate::process::Process;
use crate::server::{Kind, START_LIMIT, Server, controls};
use crate::{Error, Settings};

const KIND: Kind = Kind {
    name: "Kafka",
    ready: "Kafka Server started",
    held: &["Failed to acquire lock on file"],
    stop: Signal::SIGTERM,
    abort: Signal::SIGKILL,
};

pub struct Kafka {
    server: Server,
    seat: Seat,
    login: Option<Login>,
    _folder: Folder,
}

/// A second listener, on which clients log in.
struct Login {
    port: Port,
    password: String,
    /// Lines for `server.properties`.
    config: &'static str,
    /// Has the storage tool create the user.
    format_argument: String,
    /// For librdkafka, one on each line.
    client_properties: String,
}

/// One node's place in a cluster.
struct Seat {
    node_id: usize,
    broker: Port,
    controller: Port,
}

impl Seat {
    fn claim(node_id: usize) -> Result<Self, Error> {
        Ok(Self { node_id, broker: Port::claim()?, controller: Port::claim()? })
    }
}

/// What the nodes of a cluster have to agree on.
struct Quorum {
    cluster_id: String,
    config: String,
}

impl Quorum {
    fn of(seats: &[&Seat]) -> Self {
        // Static voters, unlike a dynamic quorum, are not stored with the data: the next start may have other ports.
        let voters: Vec<_> = seats
            .iter()
            .map(|seat| format!("{}@{}", seat.node_id, seat.controller.address()))
            .collect();
        let config = format!(
            "controller.quorum.voters={}\noffsets.topic.replication.factor={}\n",
            voters.join(","),
            seats.len()
        );
        Self { cluster_id: URL_SAFE_NO_PAD.encode(rand::random::<[u8; 16]>()), config }
    }
}

impl Kafka {
    /// `extra` holds broker settings by their names in `server.properties`.
    pub async fn start(dir: &Path, extra: &[(&str, &str)]) -> Result<Self, Error> {
        let seat = Seat::claim(1)?;
        Self::launch(Folder::claim(dir)?, &Quorum::of(&[&seat]), seat, None, extra).await
    }

    async fn launch(
        folder: Folder,
        quorum: &Quorum,
        seat: Seat,
        login: Option<Login>,
        extra: &[(&str, &str)],
    ) -> Result<Self, Error> {
        let jvm = Jvm::in_folder(&folder).await?;

        let mut config = include_str!("server.properties").to_owned() + &quorum.config;
        let mut listeners = format!("PLAINTEXT://{}", seat.broker.address());
        if let Some(login) = &login {
            config += login.config;
            listeners += &format!(",SASL_SSL://{}", login.port.address());
        }
        config += &format!("node.id={}\nadvertised.listeners={listeners}\n", seat.node_id);
        config += &format!("listeners={listeners},CONTROLLER://{}\n", seat.controller.address());
        config.extend(extra.iter().map(|(name, value)| format!("{name}={value}\n")));
        folder.write("server.properties", &config)?;

        if !folder.join("formatted").exists() {
            folder.clear("data")?;
            let mut command = jvm.command("kafka.tools.StorageTool");
            command.args([
                "format",
                "--config=server.properties",
                &format!("--cluster-id={}", quorum.cluster_id),
            ]);
            command.args(login.as_ref().map(|login| &login.format_argument));
            Process::run("Kafka's storage tool", command, &folder.join("log"), START_LIMIT).await?;
            folder.write("formatted", "")?;
        }
        let server = Server::new(&KIND, folder.join("log"), move || {
            let mut command = jvm.command("kafka.Kafka");
            command.arg("server.properties");
            Ok(command)
        });
        server.start().await?;
        Ok(Self { server, seat, login, _folder: folder })
    }

    controls!();

    /// Where clients connect.
    pub fn address(&self) -> SocketAddr {
        self.login.as_ref().map_or(&self.seat.broker, |login| &login.port).address()
    }

    pub fn password(&self) -> Option<&str> {
        self.login.as_ref().map(|login| login.password.as_str())
    }

    pub fn settings(&self) -> Settings {
        let properties = self
            .login
            .as_ref()
            .map(|login| ("SECKILL_KAFKA_PROPERTIES", login.client_properties.clone()));
        [("SECKILL_KAFKA_BROKERS", self.address().to_string())]
            .into_iter()
            .chain(properties)
            .collect()
    }
}
