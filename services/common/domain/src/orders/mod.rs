//! An order, and what can happen to it after its purchase.

mod change;
mod erasure;
pub mod journal;
mod order;
mod payment;
mod record;
pub mod redemption;
mod refusal;
#[cfg(test)]
mod tests;
mod unpaid;

pub use change::{ChangeRequest, Dossier, OrderChange, Outcome};
pub use erasure::Who;
pub use order::{Claim, Order, OrderStatus, Source};
pub use payment::{Payment, Refund};
pub use record::{Author, Record};
pub use refusal::OrderRefusal;
