//! An order and its statuses.
//!
//! ```text
//! reserved -> confirmed -> paid -> refunded
//!                 |-> cancelled
//!                 '-> expired
//! ```

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use crate::{OrderId, Price, TraceContext, UserId, VoucherId, published};

/// Where an order stands. A `reserved`, `confirmed` or `paid` order is live: it has its units.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OrderStatus {
    Reserved,
    Confirmed,
    Paid,
    Cancelled,
    Expired,
    Refunded,
}

impl OrderStatus {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    pub fn is_live(self) -> bool {
        matches!(self, Self::Reserved | Self::Confirmed | Self::Paid)
    }
}

/// How an order came about.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Source {
    #[default]
    Purchase,
    Line,
    Grant,
}

impl Source {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// One buyer's order for units of a voucher. Callers and events see it as [`published::Order`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(into = "published::Order")]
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
    /// Its voucher is for a rehearsal.
    pub test: bool,
    /// Units that have been used.
    pub redeemed: i32,
    /// Unused units that have been refunded, and when the last were.
    pub refunded: i32,
    pub refunded_at: Option<Timestamp>,
    /// Units that the order has given up, and that did not go back on sale.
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
            test: false,
            redeemed: 0,
            refunded: 0,
            refunded_at: None,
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

    /// Units that are neither used nor refunded.
    pub fn unused(&self) -> i32 {
        self.quantity - self.redeemed - self.refunded
    }

    /// Units that nobody else can buy because of this order.
    pub(super) fn units_off_sale(&self) -> i32 {
        self.written_off + if self.status.is_live() { self.quantity - self.refunded } else { 0 }
    }

    /// The order as its next version, to be changed further.
    pub fn next_version(&self, now: Timestamp) -> Self {
        Self { version: self.version + 1, updated_at: now.max(self.updated_at), ..self.clone() }
    }
}

/// What a message says was reserved. It is believed only if a reservation says the same.
#[derive(Debug, Clone)]
pub struct Claim {
    pub order: OrderId,
    pub voucher: VoucherId,
    pub user: UserId,
    pub trace: TraceContext,
}

impl Claim {
    pub fn of(order: &Order, trace: TraceContext) -> Self {
        Self {
            order: order.id,
            voucher: order.voucher_id.clone(),
            user: order.user_id.clone(),
            trace,
        }
    }

    /// A message from before an erasure still names the buyer that the order had.
    pub fn is_of(&self, order: &Order) -> bool {
        (order.id, &order.voucher_id) == (self.order, &self.voucher)
            && (order.user_id == self.user || order.user_id.is_erased())
    }
}
