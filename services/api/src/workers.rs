//! The tasks that run beside the requests. None of them ends, unless it panics.

use seckill_telemetry::{Health, Monitor, Need};
use tokio::task::JoinSet;
use tokio_util::sync::CancellationToken;

pub(crate) struct Workers {
    pub tasks: JoinSet<()>,
    pub health: Health,
    /// Ends the requests' waits. The tasks go on until the last request is answered.
    pub shutdown: CancellationToken,
}

impl Workers {
    pub(crate) fn monitor(&self, task: &'static str, need: Need) -> Monitor {
        self.health.monitor("api", task, need)
    }
}
