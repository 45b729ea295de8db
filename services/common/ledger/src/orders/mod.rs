//! Orders, from their confirmation on.

mod call_off;
mod change;
mod codes;
mod confirm;
mod erase;
mod expire;
pub(crate) mod history;
mod journal;
mod read;
mod records;
mod reserved;
mod shortlist;
mod user;

pub use self::{
    codes::CodeHolder,
    confirm::Confirmation,
    erase::Erased,
    expire::Expired,
    journal::{Grouping, JournalSearch, Total},
    read::OrderSearch,
    user::UserRecord,
};
