//! Turns a reservation's message into a claim for the ledger, and the ledger's refusal into a fault.

use seckill_domain::{Order, TraceContext};
use seckill_events::{Fault, Reason};
use seckill_ledger::{Claim, Confirmation};
use seckill_telemetry::{Job, trace_id};

pub(crate) fn claim(order: Order, trace: TraceContext) -> Claim {
    // The confirmation has to carry a trace even if the message did not.
    let trace =
        if trace_id(&trace).is_empty() { Job::start("confirm an order").context() } else { trace };
    Claim { order: order.id, voucher: order.voucher_id, user: order.user_id, trace }
}

pub(crate) fn fault(outcome: &Confirmation) -> Option<Fault> {
    match outcome {
        Confirmation::Confirmed { .. } | Confirmation::Repeat => None,
        Confirmation::Unbacked => {
            Some(Reason::Unbacked.because("no reservation has this id, voucher and buyer"))
        }
        Confirmation::OutOfStock => {
            Some(Reason::OutOfStock.because("the voucher's stock is too low; run `seckill audit`"))
        }
    }
}
