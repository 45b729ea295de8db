//! Whether each role can do its job, and whether any of its loops has stalled.
//!
//! Each task reports the outcome of its steps to a [`Monitor`]. That is also the one place where a
//! failure is logged, so an outage makes a line every few seconds and not one for each request.

use std::{
    collections::BTreeMap,
    sync::Arc,
    time::{Duration, Instant},
};

use parking_lot::Mutex;
use seckill_domain::TraceContext;
use tokio_util::sync::CancellationToken;

use crate::{chain, metrics, trace_id};

/// A step that runs longer than this has stalled. It is more than the deadlines within any one step
/// add up to.
const STALL: Duration = Duration::from_secs(90);
const LOG_EVERY: Duration = Duration::from_secs(10);
const RETRY_PAUSE: Duration = Duration::from_millis(250);

/// Whether a role is ready without a task.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Need {
    /// The role is not ready until the task has succeeded, nor while it fails.
    Required,
    /// The role is not ready while the task fails. It may have had no work yet.
    NoFailure,
    /// A failure is reported, and the role goes on.
    Optional,
}

/// The monitors of one process.
#[derive(Clone)]
pub struct Health {
    monitors: Arc<Mutex<Vec<Monitor>>>,
    /// The latest findings about each server.
    warnings: Arc<Mutex<BTreeMap<&'static str, Vec<String>>>>,
    decides_readiness: bool,
    stall: Duration,
}

#[derive(Clone)]
pub struct Monitor {
    role: &'static str,
    task: &'static str,
    need: Need,
    /// Whether the process is unready while this task's role is.
    decides_readiness: bool,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    failure: Option<String>,
    step_began: Option<Instant>,
    logged_at: Option<Instant>,
    owes_recovery_line: bool,
}

impl Default for Health {
    fn default() -> Self {
        Self::stalling_after(STALL)
    }
}

impl Health {
    pub(crate) fn stalling_after(stall: Duration) -> Self {
        Self { monitors: Arc::default(), warnings: Arc::default(), decides_readiness: true, stall }
    }

    /// For a role that runs beside an api. Its failures only degrade the process, because a load
    /// balancer would stop the sale for a process that is not ready.
    pub fn beside_api(&self) -> Self {
        Self { decides_readiness: false, ..self.clone() }
    }

    pub fn monitor(&self, role: &'static str, task: &'static str, need: Need) -> Monitor {
        let failure = (need == Need::Required).then(|| "starting".to_owned());
        let monitor = Monitor {
            role,
            task,
            need,
            decides_readiness: self.decides_readiness,
            state: Arc::new(Mutex::new(State { failure, ..State::default() })),
        };
        let (watched, stall) = (monitor.clone(), self.stall);
        metrics().watch_task(role, task, move || {
            watched.stalled(stall).or_else(|| watched.failure()).is_none()
        });
        self.monitors.lock().push(monitor.clone());
        monitor
    }

    /// Replaces what is known to be risky in how `server` is set up, and logs what has changed.
    pub fn set_warnings(&self, server: &'static str, findings: Vec<String>) {
        metrics().server_warnings(server, findings.len());
        let before = self.warnings.lock().insert(server, findings.clone()).unwrap_or_default();
        for finding in findings.iter().filter(|finding| !before.contains(finding)) {
            tracing::warn!(finding, "a server is not set up as seckill needs");
        }
        for finding in before.iter().filter(|finding| !findings.contains(finding)) {
            tracing::info!(finding, "a server's set-up has been mended");
        }
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        self.warnings.lock().values().flatten().cloned().collect()
    }

    /// Why the process is not ready: each failing task that it needs, with the cause.
    pub fn obstacles(&self) -> Vec<String> {
        self.failures(Monitor::stops_process)
    }

    /// The other failing tasks.
    pub(crate) fn degradations(&self) -> Vec<String> {
        self.failures(|monitor| !monitor.stops_process())
    }

    /// Whether `role` can do its job, whatever the other roles of the process can.
    pub fn is_working(&self, role: &str) -> bool {
        self.failures(|monitor| monitor.role == role && monitor.need != Need::Optional).is_empty()
    }

    fn failures(&self, counts: impl Fn(&Monitor) -> bool) -> Vec<String> {
        self.monitors.lock().iter().filter(|it| counts(it)).filter_map(Monitor::failure).collect()
    }

    pub(crate) fn stalls(&self) -> Vec<String> {
        self.monitors.lock().iter().filter_map(|monitor| monitor.stalled(self.stall)).collect()
    }
}

impl Monitor {
    /// Runs one step, watching that it ends, and records its outcome. A failure is logged with the
    /// id of `trace`.
    pub async fn step<T, E: std::error::Error>(
        &self,
        trace: Option<&TraceContext>,
        step: impl Future<Output = Result<T, E>>,
    ) -> Result<T, E> {
        self.state.lock().step_began = Some(Instant::now());
        let result = step.await;
        self.state.lock().step_began = None;
        self.record(trace, &result);
        result
    }

    /// Runs one step of a loop, then rests as long as the step asks, or briefly if it failed.
    /// Returns whether the loop should go on.
    pub async fn turn<E: std::error::Error>(
        &self,
        shutdown: &CancellationToken,
        step: impl Future<Output = Result<Duration, E>>,
    ) -> bool {
        let pause = self.step(None, step).await.unwrap_or(RETRY_PAUSE);
        if !pause.is_zero() {
            shutdown.run_until_cancelled(tokio::time::sleep(pause)).await;
        }
        !shutdown.is_cancelled()
    }

    /// Records an outcome without watching the step, for work that many run at once.
    pub fn record<T>(
        &self,
        trace: Option<&TraceContext>,
        result: &Result<T, impl std::error::Error>,
    ) {
        let Self { role, task, .. } = *self;
        let mut state = self.state.lock();
        state.failure = result.as_ref().err().map(|error| chain(error));
        match &state.failure {
            None if state.owes_recovery_line => {
                tracing::info!(role, task, "working again");
                state.owes_recovery_line = false;
            }
            Some(error) if state.logged_at.is_none_or(|at| at.elapsed() >= LOG_EVERY) => {
                tracing::warn!(
                    role,
                    task,
                    error,
                    trace_id = trace.map(trace_id),
                    "failed; waiting and trying again"
                );
                (state.logged_at, state.owes_recovery_line) = (Some(Instant::now()), true);
            }
            _ => {}
        }
    }

    fn stops_process(&self) -> bool {
        self.decides_readiness && self.need != Need::Optional
    }

    fn failure(&self) -> Option<String> {
        self.state
            .lock()
            .failure
            .as_ref()
            .map(|cause| format!("{} {}: {cause}", self.role, self.task))
    }

    fn stalled(&self, limit: Duration) -> Option<String> {
        let running = self.state.lock().step_began?.elapsed();
        (running > limit).then(|| {
            format!("{} {}: one step has run for {} s", self.role, self.task, running.as_secs())
        })
    }
}
