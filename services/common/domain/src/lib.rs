//! The words that every part of seckill shares: ids, vouchers, orders, outcomes and events.
//!
//! Nothing here does I/O, so the rules of a sale can be read and tested on their own.

pub mod admission;
pub mod deadlines;
mod edit;
mod event;
mod id;
mod namespace;
mod order;
pub mod published;
mod purchase;
mod trace;
mod voucher;

pub use edit::{EditRefusal, MAX_TOTAL, VoucherEdit, VoucherTerms};
pub use event::{Event, EventKind, Topic};
pub use id::{InvalidId, OrderId, UserId, VoucherId};
pub use namespace::Namespace;
pub use order::{Order, OrderChange, OrderRefusal, OrderStatus, Step};
pub use purchase::{Buyer, Purchase, Refusal};
pub use trace::TraceContext;
pub use voucher::{History, Quota, Voucher, VoucherState};
