//! The terms of a voucher other than its total and its start and end. A term that is left at its
//! default has no effect on the sale.

use std::{collections::BTreeMap, sync::Arc};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Price;

pub const MAX_QUANTITY: i64 = 100;
pub const MAX_REBUYS: i64 = 100;
pub const MAX_METADATA_KEYS: usize = 50;

/// The shop's own public values, such as a SKU or the address of a picture.
pub type Metadata = BTreeMap<String, String>;

/// What a buyer gets, and for how much.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Offer {
    pub price: Option<Price>,
    pub metadata: Metadata,
    pub listed: bool,
    pub redeem_until: Option<Timestamp>,
}

impl Default for Offer {
    fn default() -> Self {
        Self { price: None, metadata: Metadata::new(), listed: true, redeem_until: None }
    }
}

/// Who may buy, how much and how often. Redis has a copy of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Limits {
    pub max_quantity: i32,
    pub max_rebuys: i32,
    pub members: Option<Members>,
}

impl Default for Limits {
    fn default() -> Self {
        Self { max_quantity: 1, max_rebuys: 0, members: None }
    }
}

impl Limits {
    /// Whether the sale is for members at `now`, and these scopes are not a member's.
    pub fn shuts_out(&self, scopes: &Scopes, now: Timestamp) -> bool {
        self.members.as_ref().is_some_and(|Members { scope, until }| {
            until.is_none_or(|until| now < until) && !scopes.has(scope)
        })
    }
}

/// Keeps a sale for the buyers whose token has a scope.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Members {
    #[schema(example = "club:gold")]
    pub scope: String,
    /// From then on anyone may buy. Absent if that time never comes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub until: Option<Timestamp>,
}

/// The scopes of a buyer's token, one on each line. That is how `reserve.lua` takes them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Scopes(Option<Arc<str>>);

impl Scopes {
    pub const NONE: &Self = &Self(None);

    pub fn as_lines(&self) -> &str {
        self.0.as_deref().unwrap_or_default()
    }

    pub fn has(&self, scope: &str) -> bool {
        self.as_lines().split_terminator('\n').any(|own| own == scope)
    }
}

impl<'a> FromIterator<&'a str> for Scopes {
    /// A scope with a line break is left out. No voucher can ask for it, and it would be read as
    /// two scopes.
    fn from_iter<I: IntoIterator<Item = &'a str>>(scopes: I) -> Self {
        let whole = scopes.into_iter().filter(|scope| !scope.contains('\n'));
        let lines: String = whole.flat_map(|scope| [scope, "\n"]).collect();
        Self((!lines.is_empty()).then(|| lines.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_scope_makes_a_member() {
        let scopes: Scopes = ["club:golden", "a\nclub:gold", "Gold Club"].into_iter().collect();
        assert!(scopes.has("Gold Club") && scopes.has("club:golden"));
        assert!(!scopes.has("club:gold") && !scopes.has("Gold"));
    }
}
