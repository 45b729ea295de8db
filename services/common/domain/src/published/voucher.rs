//! A voucher as callers and events see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{VoucherId, VoucherState};

/// A voucher on sale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Voucher {
    #[schema(value_type = String, example = "coffee")]
    pub id: VoucherId,
    #[schema(example = "A free coffee")]
    pub name: String,
    /// The most units that can have a live order at once.
    pub total: i64,
    /// Units with no live order.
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
    /// Rises with every edit and every sale.
    pub version: i64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// The moment that `state` refers to, on the clock that opens and ends the sale.
    #[schema(value_type = String, format = DateTime)]
    pub server_time: Timestamp,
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
            taken: _,
            revision: _,
            history: _,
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
        }
    }
}

/// What is not published comes back as zero.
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
            taken: 0,
            revision: 0,
            history: crate::History::default(),
        }
    }
}
