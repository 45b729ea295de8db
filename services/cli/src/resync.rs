//! `seckill resync`: drops Redis's copy. Buyers go to Postgres until the reconciler has rebuilt it.

use seckill_domain::{Namespace, VoucherId};
use seckill_stock::Stock;

use crate::{
    exit::Verdict,
    output::{count, say},
};

#[derive(Debug, clap::Args)]
#[group(id = "resync")]
pub struct Args {
    /// Only this voucher
    #[arg(long, value_name = "ID")]
    voucher: Option<VoucherId>,
    #[command(flatten)]
    redis: seckill_stock::Settings,
}

pub async fn run(args: &Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let stock = Stock::connect(&args.redis.patient(), namespace).await?;
    let vouchers = match &args.voucher {
        Some(voucher) => vec![stock.keys(voucher).to_vec()],
        None => stock.vouchers().await?.into_values().collect(),
    };
    let mut dropped = 0_u64;
    for keys in &vouchers {
        dropped += u64::from(stock.forget(keys).await?);
    }
    say!(
        "Vouchers whose copy in Redis was dropped: {}. The reconciler rebuilds them from Postgres.",
        count(dropped)
    )?;
    Ok(Verdict::Good)
}
