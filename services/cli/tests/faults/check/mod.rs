//! Judges a history by the promises. It shares no code with the product.
//!
//! Each promise has a module with one `judge`, and a line in [`all`].

mod books;
mod hooks;
mod line;
mod one_order;
mod outages;
mod oversold;
mod persons;
mod published;
mod redeemed;
mod repeats;
mod stops;
mod stranded;
mod tests;
mod units;
mod wins;

use jiff::SignedDuration;

use crate::history::History;

/// How long a refusal may be out of date.
const STALE_FOR: SignedDuration = SignedDuration::from_secs(10);

#[derive(Default)]
pub struct Verdict {
    pub number: usize,
    pub promise: &'static str,
    pub checked: usize,
    /// What was counted, and anything else that was measured.
    pub remark: String,
    pub broken: Vec<String>,
}

impl Verdict {
    fn on(number: usize, promise: &'static str) -> Self {
        Self { number, promise, ..Self::default() }
    }

    fn check(&mut self, holds: bool, otherwise: impl FnOnce() -> String) {
        self.checked += 1;
        self.require(holds, otherwise);
    }

    /// For a rule that the remark does not count.
    fn require(&mut self, holds: bool, otherwise: impl FnOnce() -> String) {
        self.broken.extend((!holds).then(otherwise));
    }
}

pub fn all(history: &History) -> Vec<Verdict> {
    let words = history.all_words();
    vec![
        oversold::judge(history, &words),
        one_order::judge(history, &words),
        wins::judge(history, &words),
        stranded::judge(history),
        published::judge(history),
        repeats::judge(history, &words),
        outages::judge(history),
        line::judge(history),
        redeemed::judge(history),
        books::judge(history),
    ]
}
