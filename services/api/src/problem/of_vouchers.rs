//! Words the refusals of a voucher's terms.

use seckill_domain::{EditRefusal, MAX_METADATA_KEYS};

use super::{Code, Problem};

impl From<EditRefusal> for Problem {
    fn from(refusal: EditRefusal) -> Self {
        match refusal {
            EditRefusal::NotFound => Code::VoucherNotFound.into(),
            EditRefusal::Conflict => {
                Code::EditConflict.because("read the voucher again for its present ETag")
            }
            EditRefusal::Cancelled { term } => Code::VoucherCancelled.because(format!(
                "a cancellation is for good, so {term} is fixed; create another voucher"
            )),
            EditRefusal::NotOptional { term } => {
                Self::unprocessable(&term, "it cannot be cleared, so it cannot be null")
            }
            EditRefusal::EndsBeforeItStarts => {
                Self::unprocessable("ends_at", "ends_at must be later than starts_at")
            }
            EditRefusal::NeverRedeemable => Self::unprocessable(
                "redeem_until",
                "redeem_until must be later than the start of the sale, or no code could be used",
            ),
            EditRefusal::RedemptionEndsBeforeItStarts => {
                Self::unprocessable("redeem_from", "redeem_from must be earlier than redeem_until")
            }
            EditRefusal::TestIsFixed => {
                Self::unprocessable("test", "test cannot be changed; create another voucher")
            }
            EditRefusal::TotalBelowSold { sold } => Code::TotalBelowSold
                .because(format!("{sold} units have a live order or are written off")),
            EditRefusal::SeedSourceWithoutDraw => {
                Self::unprocessable("line", "seed_source is only for a voucher whose line is draw")
            }
            EditRefusal::DrawNeedsFutureStart => {
                Self::unprocessable("starts_at", "a draw needs a starts_at in the future")
            }
            EditRefusal::DrawAfterEntries => Self::unprocessable(
                "line",
                "buyers have queued for this voucher, so it cannot get a draw; create another voucher",
            ),
            EditRefusal::DrawCommitted => Code::DrawCommitted
                .because("the draw has tickets, so line, seed_source and starts_at are fixed"),
            EditRefusal::RoundIsNotFree => Self::unprocessable(
                "seed_source",
                "a round of drand cannot be chosen; write drand, and the round follows from starts_at",
            ),
            EditRefusal::LimitsAreFixed => Code::VoucherHasOrders
                .because("the voucher has an order or an entry, so group and one_per are fixed"),
            EditRefusal::TooMuchMetadata => Self::unprocessable(
                "metadata",
                format!("a voucher can have {MAX_METADATA_KEYS} keys"),
            ),
        }
    }
}
