//! Progress on standard error.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

/// A bar that counts `things`. It draws only on a terminal, and leaves nothing behind.
pub fn bar(total: usize, things: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos} of {human_len} {msg}");
    ProgressBar::new(total as u64)
        .with_style(style.expect("the template is valid"))
        .with_message(things)
        .with_finish(ProgressFinish::AndClear)
}
