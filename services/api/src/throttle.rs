//! Makes the staff's large reads give way to a rush.
//!
//! While buyers crowd this api, such reads take turns, and each is followed by a pause that is many
//! times as long as the read. At other times they run at full speed.

use std::{
    sync::{Arc, Mutex, PoisonError},
    time::{Duration, Instant},
};

/// It is a rush if this many buyers come within this time.
const RUSH_BUYERS: usize = 100;
const RUSH_WINDOW: Duration = Duration::from_millis(500);
const PAUSE_FACTOR: u32 = 20;
const LONGEST_PAUSE: Duration = Duration::from_secs(3);

#[derive(Clone, Default)]
pub(crate) struct Throttle {
    crowd: Arc<Mutex<Crowd>>,
    turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Crowd {
    buyers: usize,
    counted_from: Option<Instant>,
    rush_seen_at: Option<Instant>,
}

impl Throttle {
    pub(crate) fn note_buyers(&self, buyers: usize) {
        let mut crowd = self.crowd.lock().unwrap_or_else(PoisonError::into_inner);
        crowd.buyers += buyers;
        if crowd.buyers >= RUSH_BUYERS {
            let now = Instant::now();
            if crowd.counted_from.is_some_and(|from| now - from < RUSH_WINDOW) {
                crowd.rush_seen_at = Some(now);
            }
            (crowd.buyers, crowd.counted_from) = (0, Some(now));
        }
    }

    pub(crate) async fn run<T>(&self, read: impl Future<Output = T>) -> T {
        if !self.is_rush() {
            return read.await;
        }
        let turn = Arc::clone(&self.turn).lock_owned().await;
        if !self.is_rush() {
            drop(turn);
            return read.await;
        }
        let began = Instant::now();
        let result = read.await;
        let pause = (began.elapsed() * PAUSE_FACTOR).min(LONGEST_PAUSE);
        tokio::spawn(async move {
            tokio::time::sleep(pause).await;
            drop(turn);
        });
        result
    }

    fn is_rush(&self) -> bool {
        let crowd = self.crowd.lock().unwrap_or_else(PoisonError::into_inner);
        crowd.rush_seen_at.is_some_and(|seen| seen.elapsed() < 2 * RUSH_WINDOW)
    }
}
