//! An order as callers and events see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{OrderId, OrderStatus, Price, Source, UserId, VoucherId};

/// One buyer's order for units of a voucher.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Order {
    #[schema(value_type = String, format = "uuid")]
    pub id: OrderId,
    #[schema(value_type = String, example = "coffee")]
    pub voucher_id: VoucherId,
    #[schema(value_type = String, example = "alice")]
    pub user_id: UserId,
    pub status: OrderStatus,
    /// 1 when reserved, and one higher with each change.
    pub version: i32,
    /// When the purchase was accepted.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// When the order last changed.
    #[schema(value_type = String, format = DateTime)]
    pub updated_at: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub confirmed_at: Option<Timestamp>,
    /// When the order expires unless paid. Later edits of the voucher do not move it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub pay_by: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub paid_at: Option<Timestamp>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub payment_reference: Option<String>,
    pub quantity: i32,
    /// Of one unit, as it was when the order was won. If it is 0, the order needs no payment.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub price: Option<Price>,
    /// What to charge: the price times the quantity.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(nullable = false)]
    pub total_price: Option<Price>,
    /// Units that have been used.
    pub redeemed: i32,
    /// Units that have been refunded. Used units never are.
    #[serde(default)]
    #[schema(required)]
    pub refunded: i32,
    /// When its latest refund was made.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>, format = DateTime, nullable = false)]
    pub refunded_at: Option<Timestamp>,
    /// Units that a refund or a cancellation did not put back on sale.
    #[serde(default)]
    #[schema(required)]
    pub written_off: i32,
    pub source: Source,
    /// Its voucher is for a rehearsal.
    pub test: bool,
}

impl From<crate::Order> for Order {
    fn from(order: crate::Order) -> Self {
        let total_price = order.total_price();
        let crate::Order {
            id,
            voucher_id,
            user_id,
            status,
            version,
            created_at,
            updated_at,
            confirmed_at,
            pay_by,
            paid_at,
            payment_reference,
            quantity,
            price,
            redeemed,
            refunded,
            refunded_at,
            source,
            test,
            written_off,
        } = order;
        Self {
            id,
            voucher_id,
            user_id,
            status,
            version,
            created_at,
            updated_at,
            confirmed_at,
            pay_by,
            paid_at,
            payment_reference,
            quantity,
            price,
            redeemed,
            refunded,
            refunded_at,
            source,
            test,
            total_price,
            written_off,
        }
    }
}
