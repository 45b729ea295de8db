//! A voucher as callers and events see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Counters, Terms, VoucherId, VoucherState};

/// A voucher on sale.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Voucher {
    #[schema(value_type = String, example = "coffee")]
    pub id: VoucherId,
    #[serde(flatten)]
    #[schema(inline)]
    pub terms: Terms,
    /// Units that have no live order and are not written off.
    pub available: i64,
    /// Units that were refunded and are not sold again.
    pub written_off: i64,
    pub state: VoucherState,
    /// Rises with every edit, every sale and every change in the line.
    pub version: i64,
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// When the offer was called off. Absent unless it was.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub cancelled_at: Option<Timestamp>,
    /// The moment that `state` refers to, on the clock that opens and ends the sale.
    #[schema(value_type = String, format = DateTime)]
    pub server_time: Timestamp,
}

impl From<crate::Voucher> for Voucher {
    fn from(voucher: crate::Voucher) -> Self {
        let state = voucher.state();
        let crate::Voucher { id, terms, counters, created_at, server_time, .. } = voucher;
        let Counters { available, written_off, version, cancelled_at, .. } = counters;
        Self {
            id,
            terms,
            available,
            written_off,
            state,
            version,
            created_at,
            cancelled_at,
            server_time,
        }
    }
}
