//! What the reconciler and the audit read and mend.

mod audit;
mod check;
mod loss;
mod reconcile;
mod resend;
pub(crate) mod stale_copies;

pub use self::{
    audit::{AuditSnapshot, DrandDraw, LineFault, OrderRef, Tally},
    check::StalledSale,
    loss::{Loss, LossCheck},
    reconcile::{KnownBuyer, StockLevel},
    resend::{Overdue, Unsettled, UnsettledVoucher},
    stale_copies::StaleCopy,
};
