//! A private PostgreSQL server that keeps its commits, as the promises require.

mod account;
mod client;
mod freeze;
mod pair;
mod secure;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use nix::sys::signal::Signal;

use self::account::Account;
pub use self::{freeze::Frozen, pair::PostgresPair};
use crate::folder::Folder;
use crate::port::Port;
use crate::process::Process;
use crate::server::{Kind, START_LIMIT, Server, controls};
use crate::{Error, Settings, programs};

const KIND: Kind = Kind {
    name: "Postgres",
    // A standby goes on with "read-only connections".
    ready: "database system is ready to accept",
    held: &["is still in use", "\"postmaster.pid\" already exists"],
    // SIGTERM would wait for every client to leave.
    stop: Signal::SIGINT,
    // Unlike SIGKILL, this lets it give its shared memory back.
    abort: Signal::SIGQUIT,
};

const DEFAULTS: [(&str, &str); 5] = [
    ("listen_addresses", "127.0.0.1"),
    ("unix_socket_directories", ""),
    ("max_connections", "400"),
    ("shared_buffers", "512MB"),
    ("max_wal_size", "4GB"),
];

/// A password keeps the machine's other users out. SCRAM would add nothing on loopback, and costs an
/// unoptimised client a noticeable time for each connection.
const PLAIN_LOGIN: &str =
    "host all all 127.0.0.1/32 password\nhost replication all 127.0.0.1/32 password\n";

pub struct Postgres {
    server: Server,
    port: Port,
    password: String,
    ca_file: Option<PathBuf>,
    bin: PathBuf,
    account: Account,
    folder: Folder,
}

impl Postgres {
    /// `extra` holds settings by their names in `postgresql.conf`.
    pub async fn start(dir: &Path, extra: &[(&str, &str)]) -> Result<Self, Error> {
        let postgres = Self::prepare(dir, extra).await?;
        postgres.launch(PLAIN_LOGIN).await?;
        Ok(postgres)
    }

    /// Claims the folder and a port, and starts nothing yet.
    async fn prepare(dir: &Path, extra: &[(&str, &str)]) -> Result<Self, Error> {
        let bin = programs::postgres_bin().await?;
        let folder = Folder::claim(dir)?;
        let account = Account::for_folder(folder.path())?;
        let port = Port::claim()?;
        let mut arguments = vec![format!("--port={}", port.number())];
        arguments
            .extend(DEFAULTS.iter().chain(extra).map(|(name, value)| format!("--{name}={value}")));
        let (program, owner) = (bin.join("postgres"), account.clone());
        let server = Server::new(&KIND, folder.join("log"), move || {
            let mut command = owner.command(&program)?;
            command.arg("-D").arg(owner.path("data")).args(&arguments);
            Ok(command)
        });
        Ok(Self { server, port, password: folder.password()?, ca_file: None, bin, account, folder })
    }

    /// `login_rules` are the lines of `pg_hba.conf`.
    async fn launch(&self, login_rules: &str) -> Result<(), Error> {
        if !self.data_dir().exists() {
            create_data(&self.bin, &self.folder, &self.account).await?;
        }
        self.account.give(&self.folder.write("data/pg_hba.conf", login_rules)?)?;
        self.server.start().await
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
