//! What every command shares: how it writes for people, what it reports at its end, and how it stops.

pub mod output;
pub mod progress;
pub mod signals;
pub mod spelling;

/// What a command found, once it has done its job.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Good,
    Bad,
}

impl Verdict {
    pub fn good_if(good: bool) -> Self {
        if good { Self::Good } else { Self::Bad }
    }
}

/// A wrong argument or setting that is found after clap has parsed them. It gives exit code 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct UsageError(pub String);
