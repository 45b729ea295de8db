//! Drops the hashes by which `one_per` knew someone who was erased, once the sale has ended.

use std::time::Duration;

use seckill_domain::VoucherId;
use seckill_ledger::Ledger;

use crate::Error;

const PAUSE: Duration = Duration::from_secs(2);

/// `after` is where the last step has left off.
pub(crate) async fn step(
    ledger: &Ledger,
    after: &mut Option<VoucherId>,
) -> Result<Duration, Error> {
    *after = ledger.forget_erased_persons(after.as_ref()).await?;
    Ok(PAUSE)
}
