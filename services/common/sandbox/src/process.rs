//! A child process that cannot outlive this one, and the log that it writes.
//!
//! Each child joins the process group of its own `watchdog.sh`. That keeps a terminal's Ctrl-C away from
//! it, and covers the cases where no destructor runs: `kill -9`, or a value held in a static.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::Error;

pub(crate) const POLL: Duration = Duration::from_millis(20);
const DROP_PATIENCE: Duration = Duration::from_secs(5);
const CLIENT_LIMIT: Duration = Duration::from_secs(180);
const TAIL_LINES: usize = 20;

pub(crate) struct Process {
    name: &'static str,
    child: Child,
    watchdog: Child,
    abort: Signal,
    log: PathBuf,
    /// Where this run's output starts: the log keeps that of earlier runs.
    log_offset: u64,
}

impl Process {
    /// Starts `command` with its output appended to `log`. `abort` is the signal that ends it at once.
    pub fn spawn(
        name: &'static str,
        mut command: Command,
        log: &Path,
        abort: Signal,
    ) -> Result<Self, Error> {
        let mut spawn = || -> io::Result<Self> {
            let output = File::options().create(true).append(true).open(log)?;
            let log_offset = output.metadata()?.len();
            command.stdout(output.try_clone()?).stderr(output);
            let mut watchdog = Command::new("/bin/sh")
                .args([
                    "-c",
                    include_str!("watchdog.sh"),
                    "seckill-watchdog",
                    abort.as_str().trim_start_matches("SIG"),
                ])
                .stdin(Stdio::piped())
                .stdout(Stdio::null())
                .stderr(Stdio::null())
                .process_group(0)
                .spawn()?;
            let child =
                command.process_group(watchdog.id().cast_signed()).spawn().inspect_err(|_| {
                    let _ = watchdog.wait();
                })?;
            let process = Self { name, child, watchdog, abort, log: log.to_owned(), log_offset };
            if let Some(mut pipe) = process.watchdog.stdin.as_ref() {
                writeln!(pipe, "{}", process.child.id())?;
            }
            Ok(process)
        };
        spawn().map_err(Error::io(format!("start {name}")))
    }

    /// Runs a program that is expected to end by itself, and successfully.
    pub async fn run(
        name: &'static str,
        command: Command,
        log: &Path,
        limit: Duration,
    ) -> Result<(), Error> {
        let mut process = Self::spawn(name, command, log, Signal::SIGKILL)?;
        match process.wait(limit).await {
            Some(status) if status.success() => Ok(()),
            Some(status) => Err(process.exited(status)),
            None => Err(process.timed_out(limit)),
        }
    }

    /// Waits until this run has logged `phrase`.
    pub async fn logged(&mut self, phrase: &str, limit: Duration) -> Result<(), Error> {
        let started = Instant::now();
        while started.elapsed() < limit {
            if let Some(status) = self.status() {
                return Err(self.exited(status));
            }
            if self.output().contains(phrase) {
                return Ok(());
            }
            tokio::time::sleep(POLL).await;
        }
        Err(self.timed_out(limit))
    }

    pub async fn wait(&mut self, limit: Duration) -> Option<ExitStatus> {
        let started = Instant::now();
        while self.status().is_none() && started.elapsed() < limit {
            tokio::time::sleep(POLL).await;
        }
        self.status()
    }

    pub fn status(&mut self) -> Option<ExitStatus> {
        self.child.try_wait().ok().flatten()
    }

    pub fn signal(&mut self, signal: Signal) {
        // Once the child has been reaped, its id may be another process's.
        if self.status().is_none() {
            let _ = kill(Pid::from_raw(self.child.id().cast_signed()), signal);
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    pub fn exited(&self, status: ExitStatus) -> Error {
        Error::Exited { name: self.name, status, log: self.log.clone(), tail: self.tail() }
    }

    pub fn timed_out(&self, limit: Duration) -> Error {
        Error::TimedOut {
            name: self.name,
            seconds: limit.as_secs(),
            log: self.log.clone(),
            tail: self.tail(),
        }
    }

    fn output(&self) -> String {
        let mut bytes = Vec::new();
        let _ = File::open(&self.log).and_then(|mut file| {
            file.seek(SeekFrom::Start(self.log_offset))?;
            file.read_to_end(&mut bytes)
        });
        String::from_utf8_lossy(&bytes).into_owned()
    }

    fn tail(&self) -> String {
        let output = self.output();
        // Java's stack frames would push the cause out of sight.
        let lines: Vec<_> = output.lines().filter(|line| !line.starts_with("\tat ")).collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }
}

/// Runs a client program to its end, and returns what it printed.
pub(crate) async fn ask(command: &mut tokio::process::Command) -> Result<String, Error> {
    let program = command.as_std().get_program().display().to_string();
    let run = command.stdin(Stdio::null()).kill_on_drop(true).output();
    let output = tokio::time::timeout(CLIENT_LIMIT, run).await.map_err(io::Error::from).flatten();
    let output = output.map_err(Error::io(format!("run {program}")))?;
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).trim().to_owned();
    match output.status.success() {
        true => Ok(text(&output.stdout)),
        false => Err(Error::Refused(text(&[output.stdout, output.stderr].concat()))),
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(self.abort);
        self.signal(Signal::SIGCONT);
        let started = Instant::now();
        while self.status().is_none() && started.elapsed() < DROP_PATIENCE {
            std::thread::sleep(Duration::from_millis(2));
        }
        let _ = self.child.kill();
        let _ = self.child.wait();
        // Waiting closes the pipe, on which the watchdog ends whatever is left in the group, and itself.
        let _ = self.watchdog.wait();
    }
}
