//! A private PostgreSQL server that keeps its commits, as the promises require.

mod account;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use self::account::Account;
use crate::folder::Folder;
use crate::port::Port;
use crate::process::Process;
use crate::server::{Kind, START_LIMIT, Server, controls};
use crate::{Authority, Error, Settings, programs};

const KIND: Kind = Kind {
    name: "Postgres",
    ready: "database system is ready to accept connections",
    held: &["is still in use", "\"postmaster.pid\" already exists"],
    // SIGTERM would wait for every client to leave.
    stop: Signal::SIGINT,
    // Unlike SIGKILL, this lets it give its shared memory back.
    abort: Signal::SIGQUIT,
};

const DEFAULTS: [(&str, &str); 7] = [
    ("listen_addresses", "127.0.0.1"),
    ("unix_socket_directories", ""),
    ("fsync", "on"),
    ("synchronous_commit", "on"),
    ("max_connections", "400"),
    ("shared_buffers", "512MB"),
    ("max_wal_size", "4GB"),
];

const TLS: [(&str, &str); 3] =
    [("ssl", "on"), ("ssl_cert_file", "../server.pem"), ("ssl_key_file", "../server.pem")];

/// A password keeps the machine's other users out. SCRAM would add nothing on loopback, and costs an
/// unoptimised client a noticeable time for each connection.
const PLAIN_LOGIN: &str =
    "host all all 127.0.0.1/32 password\nhost replication all 127.0.0.1/32 password\n";

pub struct Postgres {
    server: Server,
    port: Port,
    password: String,
    ca_file: Option<PathBuf>,
    folder: Folder,
}

impl Postgres {
    pub async fn start(dir: &Path) -> Result<Self, Error> {
        Self::start_with(dir, &[]).await
    }

    /// `extra` holds settings by their names in `postgresql.conf`.
    pub async fn start_with(dir: &Path, extra: &[(&str, &str)]) -> Result<Self, Error> {
        Self::launch(dir, None, extra).await
    }

    /// A server that takes only TLS connections with a SCRAM login, as managed ones do.
    pub async fn start_secure(dir: &Path, authority: &Authority) -> Result<Self, Error> {
        Self::launch(dir, Some(authority), &TLS).await
    }

    async fn launch(
        dir: &Path,
        tls: Option<&Authority>,
        extra: &[(&str, &str)],
    ) -> Result<Self, Error> {
        let bin = programs::postgres_bin().await?;
        let folder = Folder::claim(dir)?;
        let account = Account::for_folder(folder.path())?;
        let password = folder.password()?;
        if !folder.join("data").exists() {
            create_data(&bin, &folder, &account).await?;
        }
        let rule = if tls.is_some() {
            "hostssl all all 127.0.0.1/32 scram-sha-256\n"
        } else {
            PLAIN_LOGIN
        };
        account.give(&folder.write("data/pg_hba.conf", rule)?)?;
        if let Some(authority) = tls {
            account.give(&authority.install(&folder)?)?;
        }
        let port = Port::claim()?;
        let mut arguments = vec![format!("--port={}", port.number())];
        arguments
            .extend(DEFAULTS.iter().chain(extra).map(|(name, value)| format!("--{name}={value}")));
        let server = Server::new(&KIND, folder.join("log"), move || {
            let mut command = account.command(&bin.join("postgres"))?;
            command.arg("-D").arg(account.path("data")).args(&arguments);
            Ok(command)
        });
        server.start().await?;
        Ok(Self {
            server,
            port,
            password,
            ca_file: tls.map(|tls| tls.ca_file().to_owned()),
            folder,
        })
    }

    controls!();

    pub fn address(&self) -> SocketAddr {
        self.port.address()
    }

    /// Logs in as a superuser.
    pub fn url(&self) -> String {
        let tls = match &self.ca_file {
            Some(file) => format!("verify-full&sslrootcert={}", file.display()),
            None => "disable".to_owned(),
        };
        format!("postgres://seckill:{}@{}/postgres?sslmode={tls}", self.password, self.address())
    }

    pub fn password(&self) -> &str {
        &self.password
    }

    pub fn settings(&self) -> Settings {
        vec![("SECKILL_DATABASE_URL", self.url())]
    }

    /// A copy of this folder, taken while the server is stopped, is a backup.
    pub fn data_dir(&self) -> PathBuf {
        self.folder.join("data")
    }
}

/// Builds the data under another name first, so that an interrupted run leaves nothing half made.
async fn create_data(bin: &Path, folder: &Folder, account: &Account) -> Result<(), Error> {
    folder.clear("data.new")?;
    account.give(&folder.join("password"))?;
    let mut command = account.command(&bin.join("initdb")).map_err(Error::io("start initdb"))?;
    command.args([
        "--username=seckill",
        "--auth=password",
        "--encoding=UTF8",
        "--locale=C",
        "--no-sync",
    ]);
    command
        .arg("--pwfile")
        .arg(account.path("password"))
        .arg("--pgdata")
        .arg(account.path("data.new"));
    Process::run("initdb", command, &folder.join("log"), START_LIMIT).await?;
    folder.rename("data.new", "data")
}
