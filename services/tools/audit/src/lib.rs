//! `seckill audit`: checks the promises on the stored data. It is safe during a sale, and tells what
//! is still in flight from what is broken.

mod counters;
mod drand;
pub mod draw;
mod line;
pub mod lost;
mod pipeline;
mod redis_copy;
mod report;
mod webhooks;

use seckill_domain::{VoucherId, line::drand::Chain};
use seckill_events::Kafka;
use seckill_ledger::Ledger;
use seckill_stock::Stock;

pub use report::Report;

/// The most rows that one check reads.
const MAX_ROWS: i64 = 10_000;

pub async fn examine(
    ledger: &Ledger,
    stock: &Stock,
    kafka: &Kafka,
    chain: &Chain,
    voucher: Option<&VoucherId>,
) -> anyhow::Result<Report> {
    let mut report = Report::default();
    let snapshot = ledger.audit_snapshot(voucher, MAX_ROWS).await?;
    if let Some(halt) = ledger.halt_in_force().await? {
        report.in_flight.push(format!("the shop is halted since {}: {}", halt.since, halt.reason));
    }
    counters::check(&snapshot, &mut report);
    line::check(&snapshot, &mut report);
    drand::check(&snapshot.drand_draws, chain, &mut report);
    pipeline::check(ledger, kafka, &snapshot, voucher, &mut report).await?;
    redis_copy::check(ledger, stock, voucher, &mut report).await?;
    if voucher.is_none() {
        webhooks::check(&ledger.webhooks().await?, &mut report);
    }
    report.ok = report.broken.is_empty();
    Ok(report)
}
