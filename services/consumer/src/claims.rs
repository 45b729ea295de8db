//! Turns a reservation's message into a claim for the ledger, and the ledger's refusal into a fault.

use seckill_domain::Claim;
use seckill_events::{Fault, Reason};
use seckill_ledger::Confirmation;
use seckill_telemetry::{Job, trace_id};

pub(crate) fn traced(claim: Claim) -> Claim {
    match trace_id(&claim.trace).is_empty() {
        true => Claim { trace: Job::start("confirm an order").context(), ..claim },
        false => claim,
    }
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
