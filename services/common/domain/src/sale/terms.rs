//! A voucher's terms. This is the one place that declares them.
//!
//! Answers, events, histories, edits and the ledger all go by the names of these fields, so none of
//! them has to know of a new term. The comments are the descriptions in the OpenAPI document.

use std::collections::{BTreeMap, BTreeSet};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{GroupId, Price, StoreId, line::LineKind};

pub const MAX_TOTAL: i64 = 1_000_000_000;
pub const MAX_QUANTITY: i64 = 100;
pub const MAX_REBUYS: i64 = 100;
pub const MAX_METADATA_KEYS: usize = 50;
pub const MAX_STORES: usize = 1_000;

// A stored voucher that lacks a term has its default.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Terms {
    #[schema(required, example = "A free coffee")]
    pub name: String,
    /// The most units that can have a live order at once.
    #[schema(required)]
    pub total: i64,
    #[schema(required)]
    pub paused: bool,
    /// Absent if the sale opened when it was created.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub starts_at: Option<Timestamp>,
    /// Absent if the sale has no end.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub ends_at: Option<Timestamp>,
    /// How long after its confirmation an unpaid order expires. Absent if it never does.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub pay_within_seconds: Option<i32>,
    /// The same for a winner from the line. Absent if `pay_within_seconds` applies to them too.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub line_pay_within_seconds: Option<i32>,
    /// Of one unit. Absent if the shop keeps its prices elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub price: Option<Price>,
    /// The shop's own values. Anyone can read them.
    #[schema(required)]
    pub metadata: BTreeMap<String, String>,
    /// The most units in one order.
    #[schema(required)]
    pub max_quantity: i32,
    /// How often a buyer may buy again after their order was cancelled, expired or refunded.
    #[schema(required)]
    pub max_rebuys: i32,
    /// Absent if anyone may buy.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub members: Option<Members>,
    /// If false, only an admin finds it in the list. It still works by its id.
    #[schema(required)]
    pub listed: bool,
    /// The stores whose tills may redeem it. Absent if any till may.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<Vec<String>>, nullable = false)]
    pub stores: Option<BTreeSet<StoreId>>,
    /// The first moment for redemption. Absent if a code works at once.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub redeem_from: Option<Timestamp>,
    /// The last moment for redemption. The sale ends then at the latest. Absent if there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub redeem_until: Option<Timestamp>,
    #[schema(required)]
    pub line: LineKind,
    /// Names the public number that the draw waits for, such as `drand:CHAIN_HASH:ROUND`. Absent if it
    /// waits for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub seed_source: Option<String>,
    /// A buyer has at most one live order among the vouchers of this group. Absent if it is in none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, nullable = false)]
    pub group: Option<GroupId>,
    /// Claims of the buyer's token. Two accounts that share the value of one are one person.
    #[schema(required)]
    pub one_per: Vec<String>,
    /// It is for a rehearsal.
    #[schema(required)]
    pub test: bool,
}

impl Default for Terms {
    fn default() -> Self {
        Self {
            name: String::new(),
            total: 0,
            paused: false,
            starts_at: None,
            ends_at: None,
            pay_within_seconds: None,
            line_pay_within_seconds: None,
            price: None,
            metadata: BTreeMap::new(),
            max_quantity: 1,
            max_rebuys: 0,
            members: None,
            listed: true,
            stores: None,
            redeem_from: None,
            redeem_until: None,
            line: LineKind::Off,
            seed_source: None,
            group: None,
            one_per: Vec::new(),
            test: false,
        }
    }
}

impl Terms {
    /// Whether a till of this store, or of none, may redeem it.
    pub(crate) fn is_good_in(&self, store: Option<&StoreId>) -> bool {
        self.stores.as_ref().is_none_or(|stores| store.is_some_and(|store| stores.contains(store)))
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
