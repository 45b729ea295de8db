//! A private Apache Kafka node in KRaft mode, which is both a broker and a controller.

mod jars;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nix::sys::signal::Signal;

pub use self::jars::locate as kafka_jars;
use crate::folder::Folder;
use crate::port::Port;
use crate::process::Process;
use crate::server::{Kind, START_LIMIT, Server, controls};
use crate::{Error, Settings, programs};

const KIND: Kind = Kind {
    name: "Kafka",
    ready: "Kafka Server started",
    held: &["Failed to acquire lock on file"],
    stop: Signal::SIGTERM,
    abort: Signal::SIGKILL,
};

/// A broker mostly copies batches, so on few cores the optimising compiler and a concurrent collector
/// would take more processor time than they save.
const JVM_OPTIONS: [&str; 8] = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    "-Dlog4j2.configurationFile=log4j2.properties",
    "-Dlog4j2.disableJmx=true",
];

pub struct Kafka {
    server: Server,
    ports: Ports,
    _folder: Folder,
}

struct Ports {
    broker: Port,
    controller: Port,
}

impl Ports {
    fn claim() -> Result<Self, Error> {
        Ok(Self { broker: Port::claim()?, controller: Port::claim()? })
    }
}

impl Kafka {
    pub async fn start(dir: &Path) -> Result<Self, Error> {
        Self::start_with(dir, &[]).await
    }

    /// `extra` holds broker settings by their names in `server.properties`.
    pub async fn start_with(dir: &Path, extra: &[(&str, &str)]) -> Result<Self, Error> {
        let folder = Folder::claim(dir)?;
        let ports = Ports::claim()?;
        let (broker, controller) = (ports.broker.address(), ports.controller.address());
        let mut config = include_str!("server.properties").to_owned();
        // Static voters, unlike a dynamic quorum, are not stored with the data: the next start may have other ports.
        config += &format!(
            "node.id=1\ncontroller.quorum.voters=1@{controller}\noffsets.topic.replication.factor=1\n\
             listeners=PLAINTEXT://{broker},CONTROLLER://{controller}\nadvertised.listeners=PLAINTEXT://{broker}\n"
        );
        config.extend(extra.iter().map(|(name, value)| format!("{name}={value}\n")));
        folder.write("server.properties", &config)?;
        folder.write("log4j2.properties", include_str!("log4j2.properties"))?;

        let jvm = Jvm {
            java: programs::java().await?,
            libs: jars::locate().await?,
            dir: folder.path().to_owned(),
        };
        if !folder.join("formatted").exists() {
            folder.clear("data")?;
            let id = URL_SAFE_NO_PAD.encode(rand::random::<[u8; 16]>());
            let mut command = jvm.command("kafka.tools.StorageTool");
            command.args(["format", "--config=server.properties", &format!("--cluster-id={id}")]);
            Process::run("Kafka's storage tool", command, &folder.join("log"), START_LIMIT).await?;
            folder.write("formatted", "")?;
        }
        let server = Server::new(&KIND, folder.join("log"), move || {
            let mut command = jvm.command("kafka.Kafka");
            command.arg("server.properties");
            Ok(command)
        });
        server.start().await?;
        Ok(Self { server, ports, _folder: folder })
    }

    controls!();

    pub fn address(&self) -> SocketAddr {
        self.ports.broker.address()
    }

    pub fn settings(&self) -> Settings {
        vec![("SECKILL_KAFKA_BROKERS", self.address().to_string())]
    }
}

struct Jvm {
    java: PathBuf,
    libs: PathBuf,
    dir: PathBuf,
}

impl Jvm {
    fn command(&self, main_class: &str) -> Command {
        let mut command = Command::new(&self.java);
        command.args(JVM_OPTIONS).arg("-cp").arg(self.libs.join("*")).arg(main_class);
        command.current_dir(&self.dir).stdin(Stdio::null());
        command
    }
}
