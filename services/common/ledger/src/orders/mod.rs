//! Orders, from their confirmation on.

mod change;
mod confirm;
mod erase;
mod expire;
pub(crate) mod history;
mod read;
mod redemption;

pub use self::{
    change::Changed, confirm::Confirmation, erase::Erased, expire::Expired, read::OrderSearch,
};
