//! Deals with what time has overtaken, so that no list has to pass over it.

use std::time::Duration;

use seckill_ledger::Ledger;

use crate::Error;

const PAUSE: Duration = Duration::from_secs(2);
const ROWS_AT_ONCE: u64 = 1_000;

pub(crate) async fn step(ledger: &Ledger) -> Result<Duration, Error> {
    let done =
        [ledger.delete_ended_blocks(ROWS_AT_ONCE).await?, ledger.recheck(ROWS_AT_ONCE).await?];
    Ok(if done.contains(&ROWS_AT_ONCE) { Duration::ZERO } else { PAUSE })
}
