//! The words that every part of seckill shares: ids, vouchers, orders, outcomes and events.
//!
//! Nothing here does I/O, so the rules of a sale can be read and tested on their own.

pub mod deadlines;
mod event;
#[cfg(test)]
mod fuzz;
pub mod history;
mod id;
pub mod limits;
pub mod line;
pub mod loss;
mod namespace;
mod orders;
pub mod published;
mod sale;
pub mod spreadsheet;
pub mod till;
mod trace;
mod typed;
pub mod webhook;

pub use event::{Event, EventKind, Topic};
pub use id::{GroupId, InvalidId, OrderId, StoreId, UserId, VoucherId};
pub use namespace::Namespace;
pub use orders::*;
pub use sale::*;
pub use trace::TraceContext;
pub use typed::half_width;
