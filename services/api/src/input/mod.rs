//! Reads requests as people really send them, and names the field and the cause when it cannot.

mod body;
mod fields;
#[cfg(test)]
mod fuzz;
mod headers;
mod url;

pub(crate) use body::{JsonBody, NoBody, UnlabelledJson, parse, receive};
pub(crate) use fields::{Line, LooseId, MinorUnits, Quantity, Time, Whole};
pub(crate) use headers::{IdentityHeader, ListForm, Wait, if_match, most_wanted, prefers};
pub(crate) use url::{IdInPath, PageSize, Params, PathId};
