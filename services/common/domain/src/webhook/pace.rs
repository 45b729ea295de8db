//! When a failed delivery is tried again, and how an endpoint that is down is told from one that
//! refuses some events.
//!
//! Only an event's first try counts against the endpoint. So an event that fails for ever slows no other.
//! A long run of such events looks like an outage, until the endpoint accepts a sample.

use std::time::Duration;

use jiff::Timestamp;

/// An endpoint is down once this many new events have failed with no success in between.
const STRIKES: i32 = 50;
const SHORTEST_PROBE_PAUSE: Duration = Duration::from_secs(1);
const LONGEST_PROBE_PAUSE: Duration = Duration::from_secs(60);
/// Failures for this long with no success in between were an outage, however few they were.
const OUTAGE: Duration = Duration::from_secs(10);

const FIRST_RETRY_SECONDS: f64 = 0.25;
const RETRY_GROWTH: f64 = 1.5;
const LONGEST_RETRY_SECONDS: f64 = 4. * 3_600.;
/// Their pauses add up to about three days.
const RETRIES: i32 = 43;

/// The pause after a delivery that has had `retries` so far fails, or `None` if it is given up.
pub fn retry_pause(retries: i32) -> Option<Duration> {
    let seconds = (FIRST_RETRY_SECONDS * RETRY_GROWTH.powi(retries)).min(LONGEST_RETRY_SECONDS);
    (retries < RETRIES).then(|| with_jitter(Duration::from_secs_f64(seconds)))
}

fn with_jitter(pause: Duration) -> Duration {
    pause.mul_f64(rand::random_range(0.8..1.2))
}

/// Zero if `later` is the earlier one.
pub fn time_between(earlier: Timestamp, later: Timestamp) -> Duration {
    later.duration_since(earlier).try_into().unwrap_or_default()
}

/// What an endpoint's latest answers say about it.
#[derive(Debug, Clone, Copy, Default)]
pub struct Pace {
    /// New events that have failed since the last success, and when the first of them did.
    pub strikes: i32,
    pub failing_since: Option<Timestamp>,
    /// No request starts before this.
    pub held_until: Option<Timestamp>,
}

impl Pace {
    pub fn is_down(&self) -> bool {
        self.strikes >= STRIKES
    }

    /// How many requests may be under way. One that is down gets one probe at a time.
    pub fn room(&self, most: usize, now: Timestamp) -> usize {
        match self.held_until {
            Some(until) if until > now => 0,
            _ if self.is_down() => 1,
            _ => most,
        }
    }

    pub fn hold(&mut self, until: Timestamp) {
        self.held_until = self.held_until.max(Some(until));
    }

    pub fn failed(&mut self, is_first_try: bool, now: Timestamp) {
        if is_first_try {
            self.strikes = self.strikes.saturating_add(1);
            self.failing_since.get_or_insert(now);
        }
    }

    pub fn pause_probes(&mut self, now: Timestamp) {
        let pause = (self.failing_for(now) / 4).clamp(SHORTEST_PROBE_PAUSE, LONGEST_PROBE_PAUSE);
        self.hold(now + with_jitter(pause));
    }

    /// It is not down. It counts as failing until it accepts an event, since a receiver whose database is
    /// down may still accept what it does not store.
    pub fn accepted_sample(&mut self) {
        self.strikes = self.strikes.min(1);
    }

    /// If this ends an outage, it returns when that began. What has failed since then is due at once.
    pub fn succeeded(&mut self, now: Timestamp) -> Option<Timestamp> {
        let was_outage = self.is_down() || self.failing_for(now) >= OUTAGE;
        self.strikes = 0;
        self.failing_since.take().filter(|_| was_outage)
    }

    fn failing_for(&self, now: Timestamp) -> Duration {
        time_between(self.failing_since.unwrap_or(now), now)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: Timestamp = Timestamp::UNIX_EPOCH;

    #[test]
    fn retries_slow_down_and_go_on_for_more_than_two_days() {
        let pauses: Vec<_> = (0..).map_while(retry_pause).collect();
        assert!((48..96).contains(&(pauses.iter().sum::<Duration>().as_secs() / 3_600)));
        assert!(pauses[0] < Duration::from_secs(1) && pauses[20] > Duration::from_secs(600));
        assert_ne!(retry_pause(30), retry_pause(30), "there is no jitter");
    }

    #[test]
    fn an_event_that_keeps_failing_does_not_slow_the_endpoint() {
        let mut pace = Pace::default();
        (0..1_000).for_each(|tries| pace.failed(tries == 0, START));
        assert_eq!(pace.room(16, START), 16);
        assert_eq!(pace.succeeded(START), None);
    }

    #[test]
    fn an_endpoint_that_is_down_is_probed_until_it_answers() {
        let mut pace = Pace::default();
        (0..STRIKES).for_each(|_| pace.failed(true, START));
        pace.pause_probes(START);
        let later = START + Duration::from_secs(86_400);
        assert_eq!((pace.room(16, START), pace.room(16, later)), (0, 1));
        pace.pause_probes(later);
        let [early, due] = [1, 3].map(|halves| later + LONGEST_PROBE_PAUSE * halves / 2);
        assert_eq!((pace.room(16, early), pace.room(16, due)), (0, 1));
        assert_eq!(pace.succeeded(due), Some(START));
        assert_eq!(pace.room(16, due), 16);
    }
}
