//! Drops the copies in Redis that an erasure or a deletion has left, if the api could not.

use std::time::Duration;

use seckill_ledger::Ledger;
use seckill_stock::Stock;

use crate::Error;

const PAUSE: Duration = Duration::from_secs(2);
const COPIES_AT_ONCE: i64 = 100;

pub(crate) async fn step(ledger: &Ledger, stock: &Stock) -> Result<Duration, Error> {
    let copies = ledger.stale_copies(COPIES_AT_ONCE).await?;
    if copies.is_empty() {
        return Ok(PAUSE);
    }
    for copy in &copies {
        let voucher = ledger.voucher(&copy.voucher).await?;
        stock.purge(&copy.voucher, voucher.as_ref()).await?;
    }
    ledger.clear_stale_copies(&copies).await?;
    Ok(Duration::ZERO)
}
