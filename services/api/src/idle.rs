//! How long a connection may wait for its next request.
//!
//! hyper has one timer for both the idle time and the reading of the headers. But the idle time
//! must be longer than a proxy's, and the time for the headers must be short. So hyper is given
//! this timer, which allows the idle time until a byte arrives, and the header timeout from then
//! on. If headers began to arrive before the last answer was sent, their timeout starts at their
//! next byte.

use std::{
    pin::Pin,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    task::{Context, Poll, ready},
    time::{Duration, Instant},
};

use hyper::rt::{Sleep, Timer};
use tokio::sync::Semaphore;

/// From a request's first byte, or from the opening of the connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);
/// How often an idle connection checks whether the limit on connections is reached. If so, it
/// closes.
const CROWDING_PAUSE: Duration = Duration::from_secs(10);

/// The timer of one connection. The deadlines that hyper gives it are the ends of the idle time.
#[derive(Clone)]
pub(crate) struct IdleTimer {
    bytes_read: Arc<AtomicU64>,
    /// The free places for connections.
    places: Arc<Semaphore>,
}

impl IdleTimer {
    pub(crate) fn new(places: Arc<Semaphore>) -> Self {
        Self { bytes_read: Arc::default(), places }
    }

    pub(crate) fn note_read(&self, bytes: &[u8]) {
        self.bytes_read.fetch_add(bytes.len() as u64, Ordering::Relaxed);
    }

    fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The state that a wait begins in, and when it first has to wake.
    fn begin(&self, idle_until: Instant) -> (State, Instant) {
        let now = Instant::now();
        match self.bytes_read() {
            0 => (State::ReadingHeaders, now + HEADER_TIMEOUT),
            bytes_read => (
                State::Idle { bytes_read, until: idle_until },
                idle_until.min(now + CROWDING_PAUSE),
            ),
        }
    }
}

impl Timer for IdleTimer {
    fn sleep(&self, duration: Duration) -> Pin<Box<dyn Sleep>> {
        self.sleep_until(Instant::now() + duration)
    }

    fn sleep_until(&self, deadline: Instant) -> Pin<Box<dyn Sleep>> {
        let (state, wake_at) = self.begin(deadline);
        let sleep = Box::pin(tokio::time::sleep_until(wake_at.into()));
        Box::pin(RequestWait { timer: self.clone(), state, sleep })
    }

    /// Called for every request, so it allocates nothing.
    fn reset(&self, sleep: &mut Pin<Box<dyn Sleep>>, deadline: Instant) {
        match sleep.as_mut().downcast_mut_pin::<RequestWait>() {
            Some(mut wait) => {
                let (state, wake_at) = self.begin(deadline);
                wait.state = state;
                wait.sleep.as_mut().reset(wake_at.into());
            }
            None => *sleep = self.sleep_until(deadline),
        }
    }
}

#[derive(Clone, Copy)]
enum State {
    Idle { bytes_read: u64, until: Instant },
    ReadingHeaders,
}

/// Ends when the connection is to be closed. hyper polls it after each read that leaves it waiting.
struct RequestWait {
    timer: IdleTimer,
    state: State,
    sleep: Pin<Box<tokio::time::Sleep>>,
}

impl Sleep for RequestWait {}

impl Future for RequestWait {
    type Output = ();

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<()> {
        while let State::Idle { bytes_read, until } = self.state {
            let wake_at = if self.timer.bytes_read() > bytes_read {
                self.state = State::ReadingHeaders;
                Instant::now() + HEADER_TIMEOUT
            } else {
                ready!(self.sleep.as_mut().poll(context));
                let now = Instant::now();
                if now >= until || self.timer.places.available_permits() == 0 {
                    return Poll::Ready(());
                }
                until.min(now + CROWDING_PAUSE)
            };
            self.sleep.as_mut().reset(wake_at.into());
        }
        self.sleep.as_mut().poll(context)
    }
}
