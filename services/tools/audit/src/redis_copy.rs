//! Compares Redis with Postgres. Redis is always read first, so it may be behind Postgres, but a
//! copy that is ahead is a fault.

use std::collections::HashMap;

use seckill_domain::{Order, OrderId, Voucher, VoucherId};
use seckill_ledger::Ledger;
use seckill_stock::{SaleCopy, Stock};

use super::{MAX_ROWS, report::Report};

const CURE: &str = "run `seckill resync`";

pub async fn check(
    ledger: &Ledger,
    stock: &Stock,
    voucher: Option<&VoucherId>,
    report: &mut Report,
) -> anyhow::Result<()> {
    if let Err(seckill_ledger::Error::ReadOnly) = ledger.probe().await {
        report.skipped.push("Redis against Postgres: a standby may be behind Redis".into());
        return Ok(());
    }
    let history = ledger.history().await?;
    let compare_all = async {
        let vouchers = match voucher {
            Some(voucher) => vec![voucher.clone()],
            None => stock.vouchers().await?.into_keys().collect(),
        };
        let mut earlier = 0_u64;
        for voucher in &vouchers {
            let mut erasures = 0;
            match stock.copy(voucher).await {
                // No sync confirms a copy from another history, so Redis does not trust it. It is
                // replaced when the next buyer wakes the voucher.
                Ok(Some(copy)) if copy.history != history => {
                    earlier += 1;
                    continue;
                }
                Ok(Some(copy)) => {
                    erasures = copy.erasures;
                    compare_quota(ledger, voucher, &copy, report).await?;
                }
                Ok(None) => {}
                Err(seckill_stock::Error::Garbled { .. }) => {
                    report.breach(
                        "redis_snapshot",
                        voucher,
                        format!("Redis's snapshot cannot be read; {CURE}"),
                        vec![],
                    );
                }
                Err(error) => return Err(error.into()),
            }
            compare_buyers(ledger, stock, voucher, erasures, report).await?;
        }
        if earlier > 0 {
            report.in_flight.push(format!(
                "unused copies in Redis from before a restart, a fail-over or a restore: {}",
                seckill_terminal::output::count(earlier)
            ));
        }
        anyhow::Ok(())
    };
    // A Redis that is down breaks no promise.
    compare_all.await.or_else(|error| {
        let error = error.downcast::<seckill_stock::Error>()?;
        report
            .skipped
            .push(format!("Redis against Postgres: {}", seckill_telemetry::chain(&error)));
        Ok(())
    })
}

async fn compare_quota(
    ledger: &Ledger,
    id: &VoucherId,
    copy: &SaleCopy,
    report: &mut Report,
) -> anyhow::Result<()> {
    let row = || vec![format!("the sale hash of {id} in Redis")];
    let Some(voucher) = ledger.voucher(id).await? else {
        // A sync that arrives after the voucher's deletion leaves a copy behind. That is harmless,
        // because no later sync confirms it, and so Redis stops trusting it.
        if ledger.voucher_history(id, 0, 1).await?.is_some() {
            return Ok(());
        }
        report.breach(
            "redis_ahead",
            id,
            format!("Redis has a voucher that Postgres does not; {CURE}"),
            row(),
        );
        return Ok(());
    };
    let ours = voucher.counters;
    if copy.version > ours.version {
        let detail = format!(
            "Redis has version {} of the quota, Postgres only {}; {CURE}",
            copy.version, ours.version
        );
        report.breach("redis_ahead", id, detail, row());
    } else if copy.version == ours.version && contradicts(copy, &voucher) {
        report.breach(
            "redis_snapshot",
            id,
            format!("Redis has {:?}, but Postgres {:?}; {CURE}", copy.snapshot, voucher.snapshot()),
            row(),
        );
    } else if copy.buyers < copy.cursor {
        let detail =
            format!("Redis claims to know {} buyers and has {}; {CURE}", copy.cursor, copy.buyers);
        report.breach("redis_missing_buyers", id, detail, row());
    } else if copy.cursor < ours.taken && !voucher.has_ended() || copy.version < ours.version {
        report.in_flight.push(format!("{id}: Redis's copy is behind Postgres"));
    }
    Ok(())
}

/// A halt and its lifting change `paused` under the same version, and do not wake a voucher that sleeps. So
/// that field counts only if the voucher itself is paused.
fn contradicts(copy: &SaleCopy, voucher: &Voucher) -> bool {
    let counts = |(name, _): &&(&str, String)| *name != "paused" || voucher.terms.paused;
    copy.snapshot.iter().filter(counts).ne(voucher.snapshot().iter().filter(counts))
}

async fn compare_buyers(
    ledger: &Ledger,
    stock: &Stock,
    voucher: &VoucherId,
    erasures: i64,
    report: &mut Report,
) -> anyhow::Result<()> {
    let (mut cursor, mut phantoms) = (0, Vec::new());
    loop {
        let (next, buyers) = stock.buyer_page(voucher, cursor).await?;
        let ids: Vec<OrderId> = buyers.iter().filter_map(|(_, order)| order.parse().ok()).collect();
        let orders: HashMap<OrderId, Order> =
            ledger.orders(&ids).await?.into_iter().map(|order| (order.id, order)).collect();
        for (user, id) in buyers {
            let order = id.parse().ok().and_then(|id| orders.get(&id));
            if !order
                .is_some_and(|order| order.voucher_id == *voucher && order.user_id.as_str() == user)
            {
                phantoms.push(format!("order {id} of buyer {user}"));
            }
        }
        if next == 0 || phantoms.len() >= MAX_ROWS as usize {
            break;
        }
        cursor = next;
    }
    if phantoms.is_empty() {
        return Ok(());
    }
    let stored = ledger.voucher(voucher).await?;
    if stored.is_some_and(|stored| stored.counters.erasures > erasures) {
        report.in_flight.push(format!("{voucher}: Redis has yet to drop an erased buyer"));
    } else {
        report.breach(
            "redis_phantom_order",
            voucher,
            format!("Redis has orders that Postgres does not; {CURE}"),
            phantoms,
        );
    }
    Ok(())
}
