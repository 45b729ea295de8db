//! `--watch`: a terminal is redrawn, and a pipe or a file gets one report after another.

use std::{
    convert::Infallible,
    io::{self, Write},
    time::Duration,
};

use console::Term;
use jiff::Timestamp;
use seckill_client::Client;
use seckill_terminal::{
    UsageError,
    output::{printable, printable_json, say},
};

use crate::{
    FIRST_PAUSE,
    reading::{self, Selection},
    report::Report,
    table,
};

const PAUSE: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum Output {
    Screen,
    Text,
    JsonLines,
}

/// Keeps trying through any outage. It ends if the token is refused, a named voucher does not
/// exist, or the output is closed.
pub async fn run(
    client: &Client,
    selection: Selection<'_>,
    json: bool,
) -> anyhow::Result<Infallible> {
    let output = match json {
        true => Output::JsonLines,
        false if Term::stdout().is_term() && !console::is_dumb() => Output::Screen,
        false => Output::Text,
    };
    let mut last = None;
    loop {
        let pause = if last.is_none() { FIRST_PAUSE } else { PAUSE };
        match reading::take(client, selection).await {
            Ok(reading) => {
                let report = Report::new(reading, last.as_ref());
                output.show(&report)?;
                last = Some(report);
            }
            Err(error) if error.is::<UsageError>() => return Err(error),
            Err(error) => output.show_outage(last.as_ref(), &error)?,
        }
        tokio::time::sleep(pause).await;
    }
}

impl Output {
    fn show(self, report: &Report) -> anyhow::Result<()> {
        match self {
            Self::Screen => redraw(&table::render(report))?,
            Self::Text => say!("{}\n", table::render(report))?,
            Self::JsonLines => say!("{}", printable_json(&serde_json::to_string(report)?))?,
        }
        Ok(())
    }

    fn show_outage(self, last: Option<&Report>, error: &anyhow::Error) -> io::Result<()> {
        let warning = format!(
            "{}: no new figures, still trying: {}",
            Timestamp::now().strftime("%F %T UTC"),
            printable(&seckill_telemetry::chain(&**error))
        );
        match (self, last) {
            (Self::Screen, Some(last)) => redraw(&format!("{}\n\n{warning}", table::render(last))),
            (Self::Screen, None) => redraw(&warning),
            _ => writeln!(io::stderr(), "{warning}"),
        }
    }
}

/// One write for the whole screen, so that it does not flicker.
fn redraw(text: &str) -> io::Result<()> {
    let screen = Term::buffered_stdout();
    screen.clear_screen()?;
    screen.write_line(text)?;
    screen.flush()
}
