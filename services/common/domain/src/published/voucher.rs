//! A voucher as callers and events see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    Limits, Members, Metadata, Offer, Price, VoucherId, VoucherState,
    line::{Line, LineKind},
};

/// A voucher on sale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Voucher {
    #[schema(value_type = String, example = "coffee")]
    pub id: VoucherId,
    #[schema(example = "A free coffee")]
    pub name: String,
    /// The most units that can have a live order at once.
    pub total: i64,
    /// Units that have no live order and are not written off.
    pub available: i64,
    pub state: VoucherState,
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
    /// Rises with every edit, every sale and every change in the line.
    pub version: i64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// The moment that `state` refers to, on the clock that opens and ends the sale.
    #[schema(value_type = String, format = DateTime)]
    pub server_time: Timestamp,
    /// Of one unit. Absent if the shop keeps its prices elsewhere.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub price: Option<Price>,
    /// The shop's own values. Anyone can read them.
    #[serde(default)]
    #[schema(value_type = BTreeMap<String, String>, required)]
    pub metadata: Metadata,
    /// The most units in one order.
    #[serde(default = "super::one")]
    #[schema(required)]
    pub max_quantity: i32,
    /// How often a buyer may buy again after their order was cancelled, expired or refunded.
    #[serde(default)]
    #[schema(required)]
    pub max_rebuys: i32,
    /// Absent if anyone may buy.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub members: Option<Members>,
    /// If false, only an admin finds it in the list. It still works by its id.
    #[serde(default = "super::yes")]
    #[schema(required)]
    pub listed: bool,
    /// The last moment for redemption. Absent if there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub redeem_until: Option<Timestamp>,
    /// Units that were refunded and are not sold again.
    #[serde(default)]
    #[schema(required)]
    pub written_off: i64,
    #[serde(default)]
    #[schema(required)]
    pub line: LineKind,
    /// Names the public number that the draw waits for. Absent if it waits for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub seed_source: Option<String>,
}

impl From<crate::Voucher> for Voucher {
    fn from(voucher: crate::Voucher) -> Self {
        let crate::Voucher {
            id,
            name,
            total,
            available,
            state,
            paused,
            starts_at,
            ends_at,
            pay_within_seconds,
            version,
            created_at,
            server_time,
            offer: Offer { price, metadata, listed, redeem_until },
            limits: Limits { max_quantity, max_rebuys, members },
            written_off,
            line: Line { kind: line, seed_source, .. },
            taken: _,
            revision: _,
            history: _,
            units_taken: _,
            erasures: _,
            owes_back_in_stock: _,
        } = voucher;
        Self {
            id,
            name,
            total,
            available,
            state,
            paused,
            starts_at,
            ends_at,
            pay_within_seconds,
            version,
            created_at,
            server_time,
            price,
            metadata,
            max_quantity,
            max_rebuys,
            members,
            listed,
            redeem_until,
            written_off,
            line,
            seed_source,
        }
    }
}

/// Fields that are not published are set to zero or to their default.
impl From<Voucher> for crate::Voucher {
    fn from(voucher: Voucher) -> Self {
        let Voucher {
            id,
            name,
            total,
            available,
            state,
            paused,
            starts_at,
            ends_at,
            pay_within_seconds,
            version,
            created_at,
            server_time,
            price,
            metadata,
            max_quantity,
            max_rebuys,
            members,
            listed,
            redeem_until,
            written_off,
            line,
            seed_source,
        } = voucher;
        Self {
            id,
            name,
            total,
            available,
            state,
            paused,
            starts_at,
            ends_at,
            pay_within_seconds,
            version,
            created_at,
            server_time,
            offer: Offer { price, metadata, listed, redeem_until },
            limits: Limits { max_quantity, max_rebuys, members },
            written_off,
            line: Line { kind: line, seed_source, ..Line::default() },
            taken: 0,
            revision: 0,
            history: crate::History::default(),
            units_taken: 0,
            erasures: 0,
            owes_back_in_stock: false,
        }
    }
}
