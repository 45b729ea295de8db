//! An order as callers and events see it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{OrderId, OrderStatus, UserId, VoucherId};

/// One buyer's order for one unit of a voucher.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Order {
    #[schema(value_type = String, format = "uuid")]
    pub id: OrderId,
    #[schema(value_type = String, example = "coffee")]
    pub voucher_id: VoucherId,
    #[schema(value_type = String, example = "alice")]
    pub user_id: UserId,
    pub status: OrderStatus,
    /// 1 when reserved, and one higher with each change of status.
    pub version: i32,
    /// When the purchase was accepted.
    #[schema(value_type = String, format = DateTime)]
    pub created_at: Timestamp,
    /// When the order took its present status.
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
}

impl From<crate::Order> for Order {
    fn from(order: crate::Order) -> Self {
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
        }
    }
}

impl From<Order> for crate::Order {
    fn from(order: Order) -> Self {
        let Order {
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
        }
    }
}
