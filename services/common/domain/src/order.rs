//! An order and its statuses.
//!
//! ```text
//! reserved -> confirmed -> paid -> refunded
//!                 |-> cancelled
//!                 '-> expired
//! ```

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{OrderId, Price, UserId, VoucherId, published};

/// Where an order stands. A `reserved`, `confirmed` or `paid` order is live: it has its units.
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

/// How an order came about.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    #[default]
    Purchase,
    Line,
    Grant,
}

impl Source {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Purchase => "purchase",
            Self::Line => "line",
            Self::Grant => "grant",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Purchase, Self::Line, Self::Grant].into_iter().find(|source| source.as_str() == name)
    }
}

/// One buyer's order for units of a voucher. Callers and events see it as [`published::Order`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "published::Order", from = "published::Order")]
pub struct Order {
    pub id: OrderId,
    pub voucher_id: VoucherId,
    pub user_id: UserId,
    pub status: OrderStatus,
    /// 1 when reserved, and one higher with each change.
    pub version: i32,
    /// When the purchase was accepted.
    pub created_at: Timestamp,
    /// When the order last changed.
    pub updated_at: Timestamp,
    pub confirmed_at: Option<Timestamp>,
    /// When the order expires unless paid. Later edits of the voucher do not move it.
    pub pay_by: Option<Timestamp>,
    pub paid_at: Option<Timestamp>,
    pub payment_reference: Option<String>,
    pub quantity: i32,
    /// Of one unit, as it was when the order was won.
    pub price: Option<Price>,
    pub source: Source,
    /// Units that have been used.
    pub redeemed: i32,
    /// Units that a refund did not put back on sale.
    pub written_off: i32,
}

impl Order {
    /// An order for one unit with no price, which has been accepted and awaits the consumer.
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
            quantity: 1,
            price: None,
            source: Source::Purchase,
            redeemed: 0,
            written_off: 0,
        }
    }

    /// A free order needs no payment. An order with no price does: the shop knows what it costs.
    pub fn is_free(&self) -> bool {
        self.price.is_some_and(|price| price.amount == 0)
    }

    pub fn total_price(&self) -> Option<Price> {
        self.price.map(|price| price.times(self.quantity))
    }

    /// The order as its next version, to be changed further.
    pub fn next_version(&self, now: Timestamp) -> Self {
        Self { version: self.version + 1, updated_at: now.max(self.updated_at), ..self.clone() }
    }
}
