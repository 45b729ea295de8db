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
    task::{Context, Poll},
    time::{Duration, Instant},
};

use hyper::rt::{Sleep, Timer};

/// From a request's first byte, or from the opening of the connection.
const HEADER_TIMEOUT: Duration = Duration::from_secs(10);

/// The timer of one connection. The deadlines that hyper gives it are the ends of the idle time.
#[derive(Clone, Default)]
pub(crate) struct IdleTimer {
    bytes_read: Arc<AtomicU64>,
}

impl IdleTimer {
    pub(crate) fn note_read(&self, bytes: &[u8]) {
        self.bytes_read.fetch_add(bytes.len() as u64, Ordering::Relaxed);
    }

    fn bytes_read(&self) -> u64 {
        self.bytes_read.load(Ordering::Relaxed)
    }

    /// The state that a wait begins in, and when it ends.
    fn begin(&self, idle_until: Instant) -> (State, Instant) {
        match self.bytes_read() {
            0 => (State::ReadingHeaders, Instant::now() + HEADER_TIMEOUT),
            bytes_read => (State::Idle { bytes_read }, idle_until),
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
    Idle { bytes_read: u64 },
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
        if let State::Idle { bytes_read } = self.state
            && self.timer.bytes_read() > bytes_read
        {
            self.state = State::ReadingHeaders;
            self.sleep.as_mut().reset((Instant::now() + HEADER_TIMEOUT).into());
        }
        self.sleep.as_mut().poll(context)
    }
}
