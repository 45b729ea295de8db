//! One process of a shop, with its output kept in files.

use std::fs::{self, File};
use std::net::SocketAddr;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex, OnceLock};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;

use super::{Api, Metrics, eventually, until};

const REPORTED_LINES: usize = 30;

/// A handle: dropping it leaves the process to its shop.
#[derive(Clone)]
pub struct Role {
    name: String,
    child: Arc<Mutex<Child>>,
    stem: PathBuf,
    client: reqwest::Client,
    api: Arc<OnceLock<SocketAddr>>,
}

impl Role {
    pub(super) fn spawn(
        name: &str,
        mut command: Command,
        stem: PathBuf,
        client: reqwest::Client,
    ) -> Self {
        let file = |extension| File::create(stem.with_extension(extension)).unwrap();
        let child = command.stdin(Stdio::null()).stdout(file("out")).stderr(file("err")).spawn();
        let child = child.unwrap_or_else(|error| {
            panic!("could not start `{name}` (scripts/test installs it): {error}")
        });
        Self {
            name: name.to_owned(),
            child: Arc::new(Mutex::new(child)),
            stem,
            client,
            api: Arc::default(),
        }
    }

    /// Waits until `/readyz` answers 200, and an api takes connections.
    pub async fn ready(&self) {
        let ports: &[&str] =
            if matches!(&*self.name, "api" | "serve") { &["ops", "api"] } else { &["ops"] };
        until(&format!("`{}` is ready", self.name), async || {
            assert!(self.is_running(), "`{}` ended before it was ready", self.name);
            ports.iter().all(|port| self.address(port).is_some())
                && self
                    .ops()
                    .get("/readyz")
                    .try_send()
                    .await
                    .is_ok_and(|answer| answer.status == 200)
        })
        .await;
    }

    /// The address of the port `api`, `console` or `ops`, once the process has logged it.
    pub fn address(&self, port: &str) -> Option<SocketAddr> {
        if port == "api" && self.api.get().is_some() {
            return self.api.get().copied();
        }
        let line = self
            .log_lines()
            .into_iter()
            .find(|line| line["message"] == "listening" && line["port"] == port)?;
        let address = line["address"].as_str()?.parse().ok()?;
        Some(if port == "api" { *self.api.get_or_init(|| address) } else { address })
    }

    pub fn api(&self) -> Api {
        Api::new(self.client.clone(), self.address("api").expect("the process has no api port"))
    }

    /// The port with `/healthz`, `/readyz` and `/metrics`.
    pub fn ops(&self) -> Api {
        Api::new(self.client.clone(), self.address("ops").expect("the process has no ops port"))
    }

    pub async fn metrics(&self) -> Metrics {
        Metrics(self.ops().get("/metrics").await.expect(200).text)
    }

    pub fn pid(&self) -> u32 {
        self.child.lock().unwrap().id()
    }

    pub fn resident_kib(&self) -> u64 {
        let ps = Command::new("ps").args(["-o", "rss=", "-p", &self.pid().to_string()]).output();
        String::from_utf8(ps.unwrap().stdout).unwrap().trim().parse().unwrap()
    }

    pub fn is_running(&self) -> bool {
        self.status().is_none()
    }

    fn status(&self) -> Option<ExitStatus> {
        self.child.lock().unwrap().try_wait().unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        assert!(self.is_running(), "`{}` has already ended", self.name);
        kill(Pid::from_raw(self.pid().cast_signed()), signal).unwrap();
    }

    /// Sends SIGTERM and asserts a clean exit.
    pub async fn stop(&self) {
        self.signal(Signal::SIGTERM);
        self.finished().await.expect_code(0);
    }

    /// Sends SIGKILL and waits until the process has gone.
    pub fn kill(&self) {
        let mut child = self.child.lock().unwrap();
        let _ = child.kill();
        let _ = child.wait();
    }

    pub async fn finished(&self) -> Finished {
        let status = eventually(&format!("`{}` ends", self.name), async || self.status()).await;
        let code = status.code().or(status.signal().map(|signal| 128 + signal)).unwrap();
        Finished { code, stdout: self.stdout(), stderr: self.log() }
    }

    pub fn stdout(&self) -> String {
        self.read("out")
    }

    /// Standard error so far.
    pub fn log(&self) -> String {
        self.read("err")
    }

    /// The lines of the log that are JSON.
    pub fn log_lines(&self) -> Vec<Value> {
        self.log().lines().filter_map(|line| serde_json::from_str(line).ok()).collect()
    }

    /// Waits for a line of the log that contains `text`, and returns it.
    pub async fn logged(&self, text: &str) -> String {
        eventually(&format!("`{}` logs {text:?}", self.name), async || {
            let was_running = self.is_running();
            let line = self.log().lines().find(|line| line.contains(text)).map(str::to_owned);
            assert!(
                was_running || line.is_some(),
                "`{}` ended without logging {text:?}",
                self.name
            );
            line
        })
        .await
    }

    fn read(&self, extension: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.stem.with_extension(extension)).unwrap_or_default())
            .into_owned()
    }

    pub(super) fn report(&self) -> String {
        let state = self.status().map_or("running".to_owned(), |status| status.to_string());
        let output = self.stdout() + &self.log();
        let lines: Vec<_> = output.lines().collect();
        format!(
            "--- {} ({state})\n{}",
            self.name,
            lines[lines.len().saturating_sub(REPORTED_LINES)..].join("\n")
        )
    }
}

/// What a process left. One that a signal ended has the code 128 + signal, as in a shell.
#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    #[track_caller]
    pub fn expect_code(self, code: i32) -> Self {
        assert_eq!(self.code, code, "unexpected exit code after:\n{}{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that either stream contains `text`.
    #[track_caller]
    pub fn expect_text(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }
}
