//! Shares out the api's connections and memory, so that no kind of caller can keep a payment out.
//!
//! A request that waits for long takes its connection from a share. A connection that waits for its
//! client is closed when its place or its memory is needed.

mod answers;
mod connections;

use std::sync::Arc;

use axum::response::Response;
use seckill_telemetry::{Shed, metrics};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use self::answers::Budget;
pub(crate) use self::connections::{Connection, Places};
use crate::problem::Code;

tokio::task_local! {
    static CURRENT: (Arc<Capacity>, Arc<Connection>);
}

pub(crate) struct Capacity {
    pub places: Arc<Places>,
    long_polls: Arc<Semaphore>,
    page_waits: Arc<Semaphore>,
    public_answers: Arc<Budget>,
    staff_answers: Arc<Budget>,
}

impl Capacity {
    pub(crate) fn new(connections: usize) -> Arc<Self> {
        metrics().expect_shedding();
        Arc::new(Self {
            places: Places::new(connections),
            long_polls: Arc::new(Semaphore::new(connections / 2)),
            page_waits: Arc::new(Semaphore::new(connections.div_ceil(4))),
            public_answers: Arc::default(),
            staff_answers: Arc::default(),
        })
    }

    /// Runs a connection. The functions below work only in its requests.
    pub(crate) fn scope<F: Future>(
        self: Arc<Self>,
        connection: Arc<Connection>,
        serving: F,
    ) -> impl Future<Output = F::Output> {
        CURRENT.scope((self, connection), serving)
    }
}

/// Says that the whole request has arrived, so that the connection no longer waits for its client.
pub(crate) fn begin_work() {
    CURRENT.with(|(_, connection)| connection.work());
}

/// Leave to wait for a change, or `None` if long polls have their whole share.
pub(crate) fn long_poll() -> Option<OwnedSemaphorePermit> {
    take(|capacity| &capacity.long_polls, Shed::LongPoll)
}

/// Leave to wait for a page that anyone may ask for.
pub(crate) fn page_wait() -> Result<OwnedSemaphorePermit, Code> {
    take(|capacity| &capacity.page_waits, Shed::Read).ok_or(Code::Busy)
}

fn take(share: fn(&Capacity) -> &Arc<Semaphore>, shed: Shed) -> Option<OwnedSemaphorePermit> {
    let permit = CURRENT.with(|(capacity, _)| Arc::clone(share(capacity)).try_acquire_owned());
    permit.inspect_err(|_| metrics().shed(shed, 1)).ok()
}

/// Counts a large answer against its callers' memory until it has been sent. It fails if there is no
/// room, so it is only for requests that change nothing.
pub(crate) async fn bound(response: Response, is_staff: bool) -> Result<Response, Code> {
    if answers::is_small(&response) {
        return Ok(response);
    }
    let (budget, connection) = CURRENT.with(|(capacity, connection)| {
        let budget = if is_staff { &capacity.staff_answers } else { &capacity.public_answers };
        (Arc::clone(budget), Arc::clone(connection))
    });
    Box::pin(budget.hold(response, connection)).await
}
