//! An order and the steps of its life.
//!
//! ```text
//! reserved -> confirmed -> paid -> refunded
//!                 |-> cancelled
//!                 '-> expired
//! ```

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{OrderId, UserId, VoucherId, published};

/// Where an order stands. A `reserved`, `confirmed` or `paid` order is live: it has a unit.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum OrderStatus {
    Reserved,
    Confirmed,
    Paid,
    Cancelled,
    Expired,
    Refunded,
}

impl OrderStatus {
    pub const ALL: [Self; 6] = [
        Self::Reserved,
        Self::Confirmed,
        Self::Paid,
        Self::Cancelled,
        Self::Expired,
        Self::Refunded,
    ];

    pub fn as_str(self) -> &'static str {
        match self {
            Self::Reserved => "reserved",
            Self::Confirmed => "confirmed",
            Self::Paid => "paid",
            Self::Cancelled => "cancelled",
            Self::Expired => "expired",
            Self::Refunded => "refunded",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|status| status.as_str() == name)
    }

    pub fn is_live(self) -> bool {
        matches!(self, Self::Reserved | Self::Confirmed | Self::Paid)
    }
}

/// One buyer's order for one unit of a voucher. Callers and events see it as [`published::Order`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "published::Order", from = "published::Order")]
pub struct Order {
    pub id: OrderId,
    pub voucher_id: VoucherId,
    pub user_id: UserId,
    pub status: OrderStatus,
    /// 1 when reserved, and one higher with each change of status.
    pub version: i32,
    /// When the purchase was accepted.
    pub created_at: Timestamp,
    /// When the order took its present status.
    pub updated_at: Timestamp,
    pub confirmed_at: Option<Timestamp>,
    /// When the order expires unless paid. Later edits of the voucher do not move it.
    pub pay_by: Option<Timestamp>,
    pub paid_at: Option<Timestamp>,
    pub payment_reference: Option<String>,
}

/// What a caller can ask of an order.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OrderChange {
    Pay { reference: String },
    Cancel,
    Refund,
}

/// What a change comes to, given the order's state.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Step {
    MoveTo(OrderStatus),
    /// The same change was made before, so a repeat succeeds and changes nothing.
    AlreadyDone,
    Refuse(OrderRefusal),
}

/// The state that stands in the way of a change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OrderRefusal {
    NotConfirmedYet,
    NotPaid,
    Paid,
    Cancelled,
    Expired,
    Refunded,
}

impl Order {
    /// An order that has been accepted and awaits the consumer.
    pub fn reserved(id: OrderId, voucher_id: VoucherId, user_id: UserId, at: Timestamp) -> Self {
        Self {
            id,
            voucher_id,
            user_id,
            status: OrderStatus::Reserved,
            version: 1,
            created_at: at,
            updated_at: at,
            confirmed_at: None,
            pay_by: None,
            paid_at: None,
            payment_reference: None,
        }
    }

    pub fn step(&self, change: &OrderChange) -> Step {
        use {OrderChange::*, OrderStatus::*};
        match (change, self.status) {
            (Pay { .. }, Confirmed) => Step::MoveTo(Paid),
            (Cancel, Confirmed) => Step::MoveTo(Cancelled),
            (Refund, Paid) => Step::MoveTo(Refunded),
            (Pay { reference }, Paid) if self.payment_reference.as_ref() == Some(reference) => {
                Step::AlreadyDone
            }
            (Cancel, Cancelled) | (Refund, Refunded) => Step::AlreadyDone,
            (Refund, Reserved | Confirmed) => Step::Refuse(OrderRefusal::NotPaid),
            (_, Reserved) => Step::Refuse(OrderRefusal::NotConfirmedYet),
            (_, Paid) => Step::Refuse(OrderRefusal::Paid),
            (_, Cancelled) => Step::Refuse(OrderRefusal::Cancelled),
            (_, Expired) => Step::Refuse(OrderRefusal::Expired),
            (_, Refunded) => Step::Refuse(OrderRefusal::Refunded),
        }
    }
}
