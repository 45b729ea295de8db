//! An order, and what can happen to it after its purchase.

mod change;
mod erasure;
mod order;
pub mod redemption;

pub use change::{Circumstances, OrderChange, OrderRefusal, Step};
pub use erasure::Who;
pub use order::{Claim, Order, OrderStatus, Source};
