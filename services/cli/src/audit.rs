//! `seckill audit`: opens the servers for the audit, and prints its report.

use anyhow::bail;
use seckill_audit::Report;
use seckill_domain::{Namespace, VoucherId, line::drand::Chain};
use seckill_events::Kafka;
use seckill_stock::Stock;

use crate::{
    exit::{UsageError, Verdict},
    output::{printable_json, say},
    servers::{self, Servers},
};

#[derive(Debug, clap::Args)]
#[group(id = "audit")]
pub struct Args {
    /// Only this voucher
    #[arg(long, value_name = "ID")]
    voucher: Option<VoucherId>,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    /// List the changes of orders and vouchers that Kafka has and Postgres has lost, as CSV
    #[arg(long, conflicts_with = "json")]
    lost: bool,
    #[command(flatten)]
    servers: Servers,
    #[command(flatten)]
    drand: seckill_api::DrandChain,
}

pub async fn run(args: &Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    if args.lost {
        let kafka = Kafka::new(&args.servers.kafka, namespace)?;
        let ledger = servers::open_ledger(&args.servers.postgres, namespace).await?;
        let list =
            seckill_audit::lost::list(&ledger, &kafka, args.voucher.as_ref(), std::io::stdout());
        return Ok(Verdict::good_if(!list.await?));
    }
    let report =
        examine(&args.servers, namespace, args.drand.chain(), args.voucher.as_ref()).await?;
    match args.json {
        true => say!("{}", printable_json(&serde_json::to_string_pretty(&report)?))?,
        false => say!("{report}")?,
    }
    Ok(Verdict::good_if(report.ok))
}

pub async fn examine(
    servers: &Servers,
    namespace: &Namespace,
    chain: Chain,
    voucher: Option<&VoucherId>,
) -> anyhow::Result<Report> {
    let kafka = Kafka::new(&servers.kafka, namespace)?;
    let stock = Stock::connect(&servers.redis.patient(), namespace).await?;
    let ledger = servers::open_ledger(&servers.postgres, namespace).await?;
    let report = seckill_audit::examine(&ledger, &stock, &kafka, &chain, voucher).await?;
    if let Some(voucher) = voucher.filter(|_| report.vouchers.is_empty() && report.ok) {
        bail!(UsageError(format!("there is no voucher {voucher} in {namespace}")));
    }
    Ok(report)
}
