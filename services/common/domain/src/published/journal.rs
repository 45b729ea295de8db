//! An entry of the journal as callers see it.

use jiff::Timestamp;
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    OrderId, Price, StoreId, UserId, VoucherId,
    journal::{self, Movement, MovementKind},
};

/// Money or goods that have moved.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct JournalEntry {
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    #[serde(rename = "type")]
    pub kind: MovementKind,
    #[schema(value_type = String, format = "uuid")]
    pub order_id: OrderId,
    #[schema(value_type = String, example = "coffee")]
    pub voucher_id: VoucherId,
    /// Units. It is never negative.
    pub quantity: i32,
    /// What those units were bought for, or what a refused payment said it was. Null if the order has no price.
    #[schema(required)]
    pub amount: Option<Price>,
    /// That of the payment, the refund or the redemption. A refund that was given none has its payment's.
    #[schema(required)]
    pub reference: Option<String>,
    /// The till's store. An undo has that of its redemption.
    #[schema(value_type = Option<String>, required)]
    pub store: Option<StoreId>,
    /// The caller's user id. Null if it was not recorded.
    #[schema(value_type = Option<String>, required)]
    pub by: Option<UserId>,
    /// With a redemption or an undo: the redemption's `id`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub redemption_id: Option<String>,
}

impl From<journal::Entry> for JournalEntry {
    fn from(entry: journal::Entry) -> Self {
        let redemption_id = entry.redemption().map(|id| id.to_string());
        let journal::Entry { order: order_id, voucher: voucher_id, at, by, movement, .. } = entry;
        let Movement { kind, quantity, amount, reference, store, .. } = movement;
        Self {
            at,
            kind,
            order_id,
            voucher_id,
            quantity,
            amount,
            reference,
            store,
            by,
            redemption_id,
        }
    }
}
