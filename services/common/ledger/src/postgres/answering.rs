//! Notices when more than one server answers a role, as happens around a fail-over.

use std::time::Instant;

use parking_lot::Mutex;

/// Names the server. It ends each `BEGIN`, because behind a pooler a connection does not stay with one server.
pub(crate) const WHICH_SERVER: &str = "SELECT extract(epoch FROM pg_postmaster_start_time())";

#[derive(Default)]
pub(crate) struct Answering(Mutex<Answers>);

#[derive(Default)]
struct Answers {
    server: String,
    latest: Option<Instant>,
    latest_of_another: Option<Instant>,
}

impl Answering {
    pub(crate) fn note(&self, server: &str) {
        let mut answers = self.0.lock();
        if answers.server != server {
            answers.server = server.to_owned();
            answers.latest_of_another = answers.latest;
        }
        answers.latest = Some(Instant::now());
    }

    /// Only one server has answered since this time. `None` if there has never been another.
    pub(crate) fn alone_since(&self) -> Option<Instant> {
        self.0.lock().latest_of_another
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_answers_of_two_servers_put_a_span_of_time_in_doubt() {
        let answering = Answering::default();
        let is_in_doubt = |servers: &[&str]| {
            // The clock must tell this span from the one before.
            std::thread::sleep(std::time::Duration::from_millis(1));
            let began = Instant::now();
            servers.iter().for_each(|server| answering.note(server));
            answering.alone_since() >= Some(began)
        };
        assert!(!is_in_doubt(&["old", "old"]));
        assert!(is_in_doubt(&["old", "new", "new"]));
        assert!(is_in_doubt(&["new", "old", "new"]));
        assert!(!is_in_doubt(&["new"]));
        assert!(!is_in_doubt(&["restarted", "restarted"]));
    }
}
