//! Why a server did not start or did not last, in words that tell the user what to do next.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{what} is needed but was not found. Install it with: {install}")]
    Missing { what: &'static str, install: String },
    #[error("KAFKA_HOME is {}, but that folder has no libs/kafka_*.jar. Point it at Apache Kafka 4, or unset it", .0.display())]
    KafkaHome(PathBuf),
    #[error("{} is in use by servers that are still running. Stop them, or choose another folder with --dir", .0.display())]
    InUse(PathBuf),
    #[error("{name} ended ({status}). The end of {}:\n{tail}", log.display())]
    Exited { name: &'static str, status: ExitStatus, log: PathBuf, tail: String },
    #[error("{name} was not ready after {seconds} s. The end of {}:\n{tail}", log.display())]
    TimedOut { name: &'static str, seconds: u64, log: PathBuf, tail: String },
    #[error("waited {seconds} s in vain until {what}")]
    Stalled { what: &'static str, seconds: u64 },
    #[error("{0} is not running")]
    NotRunning(&'static str),
    #[error("the server answered: {0}")]
    Refused(String),
    #[cfg(feature = "certificates")]
    #[error("could not make a certificate")]
    Certificate(#[source] rcgen::Error),
    #[error("could not {action}")]
    Io { action: String, source: io::Error },
}

impl Error {
    /// For `map_err`: names the operation and keeps the cause.
    pub(crate) fn io(action: impl Into<String>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Io { action: action.into(), source }
    }

    pub(crate) fn file(verb: &str, path: &Path) -> impl FnOnce(io::Error) -> Self + use<> {
        Self::io(format!("{verb} {}", path.display()))
    }
}
