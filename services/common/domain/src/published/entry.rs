//! An entry as callers and events see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    OrderId, UserId, Voucher, VoucherId,
    line::{self, EntryStatus, Front},
};

/// One buyer's entry in a voucher's line.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Entry {
    #[schema(value_type = String, example = "coffee")]
    pub voucher_id: VoucherId,
    #[schema(value_type = String, example = "alice")]
    pub user_id: UserId,
    pub quantity: i32,
    pub status: EntryStatus,
    /// Its number in the draw. Null unless the buyer entered a draw before its start.
    #[schema(required)]
    pub ticket: Option<i64>,
    /// The ticket's place in the draw, from 1. Null until the draw.
    #[schema(required)]
    pub rank: Option<i64>,
    /// At most this many entries wait before it. Null until the draw, and once it is out of the line.
    #[schema(required)]
    pub ahead: Option<i64>,
    /// The order that it was served with.
    #[schema(value_type = Option<String>, format = "uuid", required)]
    pub order_id: Option<OrderId>,
    /// Keep it to check the draw with. Null if the line is no draw.
    #[schema(required)]
    pub commitment: Option<String>,
    /// When the buyer last entered.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// 1 when the buyer first enters, and one higher each time they enter, leave or are served.
    pub version: i32,
    /// Present if its voucher is for a rehearsal.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub test: bool,
}

impl Entry {
    pub fn of(entry: line::Entry, voucher: &Voucher, front: &Front) -> Self {
        let line::Entry {
            voucher_id,
            user_id,
            wish,
            status,
            ticket,
            rank,
            place,
            order_id,
            created_at,
            version,
        } = entry;
        let is_in_order = !voucher.awaits_draw();
        let rank = rank.filter(|_| is_in_order);
        let others = voucher.line.waiting.total() - 1;
        let place = place.or(rank).filter(|_| is_in_order && status == EntryStatus::Waiting);
        let ahead = place.map(|place| (place - front.first_place).min(others).max(0));
        let is_closed = status == EntryStatus::Waiting && voucher.is_line_closed();
        Self {
            voucher_id,
            user_id,
            quantity: wish.quantity,
            status: if is_closed { EntryStatus::Closed } else { status },
            ticket,
            rank,
            ahead,
            order_id,
            commitment: front.commitment.clone(),
            created_at,
            version,
            test: voucher.terms.test,
        }
    }
}
