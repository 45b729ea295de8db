//! Whether the sales that have a time to start will sell then.

use seckill_ledger::{Ledger, StalledSale};

use crate::Faults;

const MOST_NAMED: usize = 100;

pub(crate) async fn examine(ledger: &Ledger) -> Faults {
    let stalled = ledger.stalled_sales(MOST_NAMED as i64 + 1).await?;
    let mut faults: Vec<_> = stalled.iter().take(MOST_NAMED).map(describe).collect();
    if stalled.len() > MOST_NAMED {
        faults.push("more such sales start after these".into());
    }
    if let Some(halt) = ledger.halt_in_force().await? {
        faults.insert(
            0,
            format!("the shop is halted since {:.0}; `GET /v1/halt` gives the reason", halt.since),
        );
    }
    Ok(faults)
}

fn describe(StalledSale { voucher, starts_at, is_paused }: &StalledSale) -> String {
    let trouble = match is_paused {
        true => "is still paused; set `paused` to false",
        false => "has no units; raise its `total`",
    };
    format!("the voucher {voucher}, with its start at {starts_at:.0}, {trouble}")
}
