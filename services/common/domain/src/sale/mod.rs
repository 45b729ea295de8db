//! A voucher, and the rules for selling it.

pub mod admission;
mod block;
mod edit;
mod gate;
mod money;
mod purchase;
mod terms;
mod voucher;

pub use block::Stops;
pub use edit::{EditRefusal, LINE_PAY_WITHIN_SECONDS, PAY_WITHIN_SECONDS, VoucherEdit};
pub use gate::{SNAPSHOT, VoucherState};
pub use money::{Currency, MAX_AMOUNT, Price, UnknownCurrency};
pub use purchase::{Attempt, Buyer, Purchase, Refusal, Scopes, Wish};
pub use terms::{
    MAX_METADATA_KEYS, MAX_QUANTITY, MAX_REBUYS, MAX_STORES, MAX_TOTAL, Members, Terms,
};
pub use voucher::{Counters, History, ShopState, Voucher};
