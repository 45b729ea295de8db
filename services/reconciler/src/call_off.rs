//! Cancels the unpaid and the free orders of cancelled vouchers, and shortens a time to pay that outlasts
//! `redeem_until`. Payments and tills already go by the voucher, so the work is not urgent, and gives way to the
//! other sales.

use std::time::{Duration, Instant};

use seckill_domain::Outcome;
use seckill_ledger::{Answer, Ledger};
use seckill_telemetry::{Job, metrics};

use crate::Error;

const BATCH_ORDERS: usize = 500;
/// A batch is followed by a rest that is this many times as long.
const REST_FACTOR: u32 = 8;
const LONGEST_REST: Duration = Duration::from_secs(2);
const IDLE_PAUSE: Duration = Duration::from_secs(1);

pub(crate) async fn step(ledger: &Ledger) -> Result<Duration, Error> {
    let (began, mut job) = (Instant::now(), None);
    let trace = || job.insert(Job::start("update a voucher's orders")).context();
    let Some(batch) = ledger.call_off_orders(BATCH_ORDERS, trace).await? else {
        return Ok(IDLE_PAUSE);
    };
    for answer in &batch.answers {
        if let Answer::Decided(Outcome { order, result: Ok(Some(_)), .. }) = answer
            && !order.status.is_live()
        {
            metrics().order_changed(&order.voucher_id, order.status);
        }
    }
    Ok((began.elapsed() * REST_FACTOR).min(LONGEST_REST))
}
