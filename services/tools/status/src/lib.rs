//! `seckill status`: the live sales, once or until it is stopped.

mod reading;
mod report;
mod table;
mod watch;

use std::time::Duration;

use seckill_domain::VoucherId;
use seckill_terminal::{
    Verdict,
    output::{printable_json, say},
    signals,
};

use self::{reading::Selection, report::Report};

/// A rate takes two readings. This is the time before the second.
const FIRST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Debug, clap::Args)]
#[group(id = "status")]
pub struct Args {
    /// Show this voucher, whatever its state. Repeat it for more
    #[arg(long, value_name = "ID")]
    voucher: Vec<VoucherId>,
    /// The most sales to show
    #[arg(long, default_value_t = 10, value_name = "N", conflicts_with = "voucher",
          value_parser = clap::value_parser!(u16).range(1..=1_000))]
    limit: u16,
    /// Read again every 2 seconds, until Ctrl-C
    #[arg(long)]
    watch: bool,
    /// Print JSON. With --watch, each report is one line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    api: seckill_client::Settings,
}

pub async fn run(args: &Args) -> anyhow::Result<Verdict> {
    let client = args.api.client("seckill-status")?;
    let selection = match &args.voucher[..] {
        [] => Selection::Live { limit: args.limit.into() },
        ids => Selection::Named(ids),
    };
    if args.watch {
        let stop = signals::shutdown_on_signal()?;
        let watching = watch::run(&client, selection, args.json);
        stop.run_until_cancelled(watching).await.transpose()?;
        return Ok(Verdict::Good);
    }
    let mut report = Report::new(reading::take(&client, selection).await?, None);
    if !report.sales.is_empty() {
        tokio::time::sleep(FIRST_PAUSE).await;
        report = Report::new(reading::take(&client, selection).await?, Some(&report));
    }
    if args.json {
        say!("{}", printable_json(&serde_json::to_string_pretty(&report)?))?;
    } else {
        say!("{}", table::render(&report))?;
    }
    Ok(Verdict::Good)
}
