//! One test's installation of seckill: a namespace of its own, and the processes that work in it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

use seckill_sandbox::{Authority, Scratch, Settings};

use super::{Api, Finished, Role, SECRET, eventually, shared_servers};

const SERVERS: [&str; 3] = ["SECKILL_DATABASE_URL", "SECKILL_REDIS_URL", "SECKILL_KAFKA_BROKERS"];
const DEFAULTS: [(&str, &str); 5] = [
    ("SECKILL_JWT_SECRET", SECRET),
    ("SECKILL_LISTEN", "127.0.0.1:0"),
    ("SECKILL_OPS_LISTEN", "127.0.0.1:0"),
    ("SECKILL_KAFKA_PARTITIONS", "3"),
    // Tests poll and repeat faster than any person.
    ("SECKILL_RATE_LIMIT_PER_SECOND", "0"),
];

/// The `seckill` under test: this build's, unless `SECKILL_BIN` names another.
pub fn binary() -> PathBuf {
    std::env::var_os("SECKILL_BIN").map_or(env!("CARGO_BIN_EXE_seckill").into(), PathBuf::from)
}

/// Dropping it kills its processes, and prints their logs if the test is failing.
pub struct Shop {
    pub namespace: String,
    settings: BTreeMap<String, String>,
    roles: Mutex<Vec<Role>>,
    pub(super) client: reqwest::Client,
    pub(super) db: tokio::sync::Mutex<Option<tokio_postgres::Client>>,
    /// The only one that its processes trust by default.
    authority: Authority,
    scratch: Scratch,
}

impl Shop {
    /// A migrated shop with all roles running in one `seckill serve`.
    pub async fn open() -> Self {
        let shop = Self::migrated().await;
        shop.start("serve").await;
        shop
    }

    /// A migrated shop with no role running.
    pub async fn migrated() -> Self {
        Self::on(Vec::new()).await
    }

    /// A migrated shop with no role running, whose processes all get `settings`. To use a private
    /// server in place of a shared one, pass that server's `settings()`.
    pub async fn on(settings: Settings) -> Self {
        let shop = Self::unmigrated(settings).await;
        shop.run(&["migrate"]).await.expect_code(0);
        shop
    }

    pub async fn unmigrated(settings: Settings) -> Self {
        let namespace = format!("t{:08x}", rand::random::<u32>());
        let own = [("SECKILL_NAMESPACE", namespace.clone())];
        let has_all = SERVERS.iter().all(|server| settings.iter().any(|(name, _)| name == server));
        let shared = if has_all { Vec::new() } else { shared_servers().await.settings() };
        let given = shared.into_iter().chain(own).chain(settings);
        let all = DEFAULTS.map(|(name, value)| (name, value.to_owned())).into_iter().chain(given);
        let scratch = Scratch::new().unwrap();
        Self {
            settings: all.map(|(name, value)| (name.to_owned(), value)).collect(),
            namespace,
            roles: Mutex::default(),
            client: reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
            db: tokio::sync::Mutex::default(),
            authority: Authority::create(&scratch.path().join("trusted")).unwrap(),
            scratch,
        }
    }

    pub fn setting(&self, name: &str) -> &str {
        &self.settings[name]
    }

    pub fn optional_setting(&self, name: &str) -> Option<&str> {
        self.settings.get(name).map(String::as_str)
    }

    /// A folder for the test's own files and private servers, removed with the shop.
    pub fn dir(&self) -> &Path {
        self.scratch.path()
    }

    /// Starts a role and waits until it is ready. It runs until it is stopped or the shop is dropped.
    pub async fn start(&self, role: &str) -> Role {
        self.start_with(role, &[]).await
    }

    /// [`Shop::start`] with extra environment variables. An empty value unsets the variable.
    pub async fn start_with(&self, role: &str, extra: &[(&str, &str)]) -> Role {
        let role = self.spawn(&[role], extra);
        role.ready().await;
        role
    }

    /// Starts several roles at once.
    pub async fn start_all<const N: usize>(&self, roles: [&str; N]) -> [Role; N] {
        let roles = roles.map(|role| self.spawn(&[role], &[]));
        for role in &roles {
            role.ready().await;
        }
        roles
    }

    /// Runs `seckill` to its end.
    pub async fn run(&self, arguments: &[&str]) -> Finished {
        self.run_with(arguments, &[]).await
    }

    pub async fn run_with(&self, arguments: &[&str], extra: &[(&str, &str)]) -> Finished {
        // The library gives a sentinel or a cluster's node one second, which a busy machine can exceed.
        eventually("the command reaches Redis in time", async || {
            let finished = self.spawn(arguments, extra).finished().await;
            Some(finished).filter(|it| !it.stderr.contains("Redis failed to connect: timed out"))
        })
        .await
    }

    /// Starts `seckill` and waits for nothing.
    pub fn spawn(&self, arguments: &[&str], extra: &[(&str, &str)]) -> Role {
        let mut command = self.bare_command(arguments);
        command.envs(&self.settings);
        for (name, value) in extra {
            if value.is_empty() {
                command.env_remove(name)
            } else {
                command.env(name, value)
            };
        }
        self.adopt(&arguments.join(" "), command)
    }

    /// `seckill` with no settings at all, neither the shop's nor those of whoever runs the tests.
    pub fn bare_command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(binary());
        command.args(arguments).current_dir(self.dir());
        let inherited = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        for name in
            inherited.filter(|name| name.starts_with("SECKILL_") || name.starts_with("OTEL_"))
        {
            command.env_remove(name);
        }
        self.trust_one_authority(&mut command);
        command
    }

    /// Runs a shell script that has the shop's settings, and `seckill` on its path.
    pub async fn shell(&self, script: &str) -> Finished {
        let inherited = std::env::var("PATH").unwrap();
        let path = format!("{}:{inherited}", binary().parent().unwrap().display());
        let mut command = Command::new("bash");
        command.args(["-euo", "pipefail", "-c", script]).current_dir(self.dir());
        command.envs(&self.settings).env("PATH", path).env("no_proxy", "127.0.0.1");
        self.trust_one_authority(&mut command);
        self.adopt("bash", command).finished().await
    }

    /// Reading the system's certificates would be most of the cost of each start.
    fn trust_one_authority(&self, command: &mut Command) {
        command.env("SSL_CERT_FILE", self.authority.ca_file()).env_remove("SSL_CERT_DIR");
    }

    /// Runs any program as one of the shop's processes.
    pub fn adopt(&self, name: &str, command: Command) -> Role {
        let role = Role::spawn(name, command, self.log_stem(), self.client.clone());
        self.roles.lock().unwrap().push(role.clone());
        role
    }

    fn log_stem(&self) -> PathBuf {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        self.dir().join(format!("process-{}", NEXT.fetch_add(1, Ordering::Relaxed)))
    }

    /// The oldest api that is still running.
    pub fn api(&self) -> Api {
        self.apis().into_iter().next().expect("no api is running")
    }

    pub fn apis(&self) -> Vec<Api> {
        let roles = self.roles.lock().unwrap().clone();
        roles
            .iter()
            .filter(|role| role.is_running() && role.address("api").is_some())
            .map(Role::api)
            .collect()
    }

    /// Everything that the shop's processes have printed.
    pub fn logs(&self) -> String {
        self.roles.lock().unwrap().iter().map(|role| role.stdout() + &role.log()).collect()
    }

    /// Asserts that `seckill audit` finds no broken promise.
    pub async fn audit(&self) -> Finished {
        self.run(&["audit"]).await.expect_code(0)
    }
}

impl Drop for Shop {
    fn drop(&mut self) {
        for role in self.roles.get_mut().into_iter().flatten() {
            if std::thread::panicking() {
                eprintln!("{}", role.report());
            }
            role.kill();
        }
    }
}
