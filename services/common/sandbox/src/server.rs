//! The life of one server: start, stop, crash, and start again with the same command.

use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use nix::sys::signal::Signal;
use parking_lot::Mutex;

use crate::Error;
use crate::process::Process;

pub(crate) const START_LIMIT: Duration = Duration::from_secs(180);
const STOP_LIMIT: Duration = Duration::from_secs(30);
/// How long the remains of a crashed run may take to let go of the data.
const HANDOVER_LIMIT: Duration = Duration::from_secs(15);
const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// What differs between the kinds of server.
pub(crate) struct Kind {
    pub name: &'static str,
    /// What it logs when it takes clients.
    pub ready: &'static str,
    /// What it logs before giving up because an earlier run still holds its data.
    pub held: &'static [&'static str],
    pub stop: Signal,
    pub abort: Signal,
}

pub(crate) struct Server {
    kind: &'static Kind,
    log: PathBuf,
    command: Box<dyn Fn() -> io::Result<Command> + Send + Sync>,
    process: Mutex<Option<Process>>,
}

impl Server {
    pub fn new(
        kind: &'static Kind,
        log: PathBuf,
        command: impl Fn() -> io::Result<Command> + Send + Sync + 'static,
    ) -> Self {
        Self { kind, log, command: Box::new(command), process: Mutex::new(None) }
    }

    /// Starts the server, stopping it first if it runs, and waits until it is ready.
    pub async fn start(&self) -> Result<(), Error> {
        self.stop().await;
        let started = Instant::now();
        loop {
            let command =
                (self.command)().map_err(Error::io(format!("start {}", self.kind.name)))?;
            let mut process = Process::spawn(self.kind.name, command, &self.log, self.kind.abort)?;
            match process.logged(self.kind.ready, START_LIMIT).await {
                Ok(()) => {
                    *self.process.lock() = Some(process);
                    return Ok(());
                }
                Err(Error::Exited { tail, .. })
                    if self.kind.held.iter().any(|phrase| tail.contains(phrase))
                        && started.elapsed() < HANDOVER_LIMIT =>
                {
                    tokio::time::sleep(WATCH_INTERVAL).await;
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub async fn stop(&self) {
        self.end(self.kind.stop).await;
    }

    pub async fn kill(&self) {
        self.end(Signal::SIGKILL).await;
    }

    /// A crash that lets the server give back what the kernel would not, such as shared memory.
    pub async fn abort(&self) {
        self.end(self.kind.abort).await;
    }

    async fn end(&self, signal: Signal) {
        let Some(mut process) = self.process.lock().take() else { return };
        process.signal(signal);
        // A server that was frozen with SIGSTOP acts on no other signal until it is thawed.
        process.signal(Signal::SIGCONT);
        process.wait(STOP_LIMIT).await;
    }

    pub fn pid(&self) -> Option<u32> {
        self.process.lock().as_ref().map(Process::id)
    }

    pub fn log_file(&self) -> &Path {
        &self.log
    }

    pub async fn exited(&self) -> Error {
        loop {
            if let Some(process) = self.process.lock().as_mut()
                && let Some(status) = process.status()
            {
                return process.exited(status);
            }
            tokio::time::sleep(WATCH_INTERVAL).await;
        }
    }
}

/// Polls `check` until it is true. `what` completes the sentence "waited in vain until ...".
pub(crate) async fn wait_until<F>(what: &'static str, check: impl Fn() -> F) -> Result<(), Error>
where
    F: Future<Output = Result<bool, Error>>,
{
    let started = Instant::now();
    while !check().await? {
        if started.elapsed() > START_LIMIT {
            return Err(Error::Stalled { what, seconds: START_LIMIT.as_secs() });
        }
        tokio::time::sleep(WATCH_INTERVAL).await;
    }
    Ok(())
}

/// Gives a type with a `server` field the controls that every server has.
macro_rules! controls {
    () => {
        /// Shuts the server down cleanly and waits until it has gone.
        pub async fn stop(&self) {
            self.server.stop().await;
        }

        /// Crashes the server with SIGKILL.
        pub async fn kill(&self) {
            self.server.kill().await;
        }

        /// Starts the server again on the same port and data, stopping it first if it runs.
        pub async fn restart(&self) -> Result<(), $crate::Error> {
            self.server.start().await
        }

        /// Resolves if the server ends without having been stopped or killed from here.
        pub async fn exited(&self) -> $crate::Error {
            self.server.exited().await
        }

        /// The id of the server's main process, unless it is stopped.
        pub fn pid(&self) -> Option<u32> {
            self.server.pid()
        }

        /// Holds the output of every run on this data.
        pub fn log_file(&self) -> &std::path::Path {
            self.server.log_file()
        }
    };
}
pub(crate) use controls;
