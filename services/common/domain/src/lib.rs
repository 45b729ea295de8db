//! The words that every part of seckill shares: ids, vouchers, orders, outcomes and events.
//!
//! Nothing here does I/O, so the rules of a sale can be read and tested on their own.

pub mod admission;
pub mod deadlines;
mod edit;
mod event;
pub mod history;
mod id;
pub mod line;
mod money;
mod namespace;
mod offer;
mod order;
mod order_change;
pub mod published;
mod purchase;
pub mod redemption;
mod trace;
mod voucher;

pub use edit::{EditRefusal, MAX_TOTAL, VoucherEdit, VoucherTerms};
pub use event::{Event, EventKind, Topic};
pub use id::{InvalidId, OrderId, UserId, VoucherId};
pub use money::{Currency, MAX_AMOUNT, Price, UnknownCurrency};
pub use namespace::Namespace;
pub use offer::{
    Limits, MAX_METADATA_KEYS, MAX_QUANTITY, MAX_REBUYS, Members, Metadata, Offer, Scopes,
};
pub use order::{Order, OrderStatus, Source};
pub use order_change::{OrderChange, OrderRefusal, Step};
pub use purchase::{Attempt, Buyer, Purchase, Refusal, Wish};
pub use trace::TraceContext;
pub use voucher::{History, Quota, Voucher, VoucherState};
