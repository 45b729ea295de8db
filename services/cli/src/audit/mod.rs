//! `seckill audit`: checks the promises on the stored data. It is safe during a sale, and tells what
//! is still in flight from what is broken.

mod counters;
mod line;
mod pipeline;
mod redis_copy;
mod report;

use anyhow::bail;
use seckill_domain::{Namespace, VoucherId};
use seckill_events::Kafka;
use seckill_stock::Stock;

pub use report::Report;

use crate::{
    exit::{UsageError, Verdict},
    output::{printable_json, say},
    servers::{self, Servers},
};

/// The most rows that one check reads.
const MAX_ROWS: i64 = 10_000;

#[derive(Debug, clap::Args)]
#[group(id = "audit")]
pub struct Args {
    /// Only this voucher
    #[arg(long, value_name = "ID")]
    voucher: Option<VoucherId>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    servers: Servers,
}

pub async fn run(args: &Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let report = examine(&args.servers, namespace, args.voucher.as_ref()).await?;
    match args.json {
        true => say!("{}", printable_json(&serde_json::to_string_pretty(&report)?))?,
        false => say!("{report}")?,
    }
    Ok(Verdict::good_if(report.ok))
}

pub async fn examine(
    servers: &Servers,
    namespace: &Namespace,
    voucher: Option<&VoucherId>,
) -> anyhow::Result<Report> {
    let kafka = Kafka::new(&servers.kafka, namespace)?;
    let stock = Stock::connect(&servers.redis, namespace).await?;
    let ledger = servers::open_ledger(&servers.postgres, namespace).await?;
    let mut report = Report::default();

    let snapshot = ledger.audit_snapshot(voucher, MAX_ROWS).await?;
    counters::check(&snapshot, &mut report);
    line::check(&snapshot, &mut report);
    pipeline::check(&ledger, &kafka, &snapshot, voucher, &mut report).await?;
    redis_copy::check(&ledger, &stock, voucher, &mut report).await?;
    if let Some(voucher) =
        voucher.filter(|_| report.vouchers.is_empty() && report.broken.is_empty())
    {
        bail!(UsageError(format!("there is no voucher {voucher} in {namespace}")));
    }
    report.ok = report.broken.is_empty();
    Ok(report)
}
