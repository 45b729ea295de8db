//! Progress on standard error: a bar on a terminal, and a line now and then in a log.

use std::io::Write;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use crate::output::count;

const VOUCHERS_PER_LINE: u64 = 1_000;

pub struct Progress {
    bar: ProgressBar,
    verb: &'static str,
    total: usize,
}

impl Progress {
    pub fn start(verb: &'static str, total: usize) -> anyhow::Result<Self> {
        let style = ProgressStyle::with_template("{msg} {human_pos} of {human_len} {wide_bar}")?;
        let bar = ProgressBar::new(total as u64).with_style(style).with_message(verb);
        Ok(Self { bar: bar.with_finish(ProgressFinish::AndClear), verb, total })
    }

    pub fn advance(&self) {
        self.bar.inc(1);
        if self.bar.is_hidden() && self.bar.position().is_multiple_of(VOUCHERS_PER_LINE) {
            // The import goes on if nobody reads its progress any more.
            let _ = writeln!(std::io::stderr(), "{} {}", self.verb, self.so_far());
        }
    }

    pub fn so_far(&self) -> String {
        format!("{} of {} vouchers", count(self.bar.position()), count(self.total))
    }
}
