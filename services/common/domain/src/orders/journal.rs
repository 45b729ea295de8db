//! The journal: those entries of the orders' histories by which money or goods have moved.

use std::{fmt, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr, VariantArray};
use utoipa::ToSchema;

use super::change::Case;
use crate::{
    OrderId, Price, Record, StoreId, UserId, VoucherId, history::Place, published,
    redemption::RedemptionId,
};

/// What an entry of the journal is about.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    ToSchema,
    EnumString,
    IntoStaticStr,
    VariantArray,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum MovementKind {
    Payment,
    RefusedPayment,
    Refund,
    Redemption,
    Undo,
}

impl MovementKind {
    pub const ALL: &[Self] = Self::VARIANTS;

    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// What has moved. Quantities and amounts are never negative: the kind gives the direction.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Movement {
    pub kind: MovementKind,
    pub quantity: i32,
    /// `None` if the order has no price.
    pub amount: Option<Price>,
    pub reference: Option<String>,
    pub store: Option<StoreId>,
    /// Of a refund: the units that it put back on sale.
    pub restocked: i32,
    /// Of an undo: the version that its redemption made.
    pub undoes: Option<i32>,
}

/// Callers see it as [`published::JournalEntry`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(into = "published::JournalEntry")]
pub struct Entry {
    pub order: OrderId,
    pub voucher: VoucherId,
    pub place: Place,
    pub at: Timestamp,
    pub by: Option<UserId>,
    pub movement: Movement,
}

impl Entry {
    pub(super) fn of(record: &Record) -> Option<Self> {
        Some(Self {
            movement: record.movement.clone()?,
            order: record.order.id,
            voucher: record.order.voucher_id.clone(),
            place: record.entry.place(),
            at: record.entry.at,
            by: record.entry.by.clone(),
        })
    }

    /// The version of the order that it made.
    pub(super) fn version(&self) -> i32 {
        self.place.version as i32
    }

    /// The redemption that it is, or that it undoes.
    pub fn redemption(&self) -> Option<RedemptionId> {
        let own = (self.movement.kind == MovementKind::Redemption).then(|| self.version());
        own.or(self.movement.undoes).map(|version| RedemptionId { order: self.order, version })
    }

    pub fn cursor(&self) -> Cursor {
        Cursor { at: self.at, order: self.order, place: self.place }
    }
}

/// An entry's position in the whole journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Cursor {
    pub at: Timestamp,
    pub order: OrderId,
    pub place: Place,
}

impl fmt::Display for Cursor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}_{}_{}", self.at.as_microsecond(), self.order, self.place)
    }
}

impl FromStr for Cursor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let read = || {
            let (micros, (order, place)) =
                text.split_once('_').and_then(|(at, rest)| Some((at, rest.split_once('_')?)))?;
            let micros = i64::try_from(micros.parse::<u64>().ok()?).ok()?;
            let at = Timestamp::from_microsecond(micros).ok()?;
            Some(Self { at, order: order.parse().ok()?, place: place.parse().ok()? })
        };
        read().ok_or("expected the next_cursor of a page of the journal")
    }
}

impl Case<'_> {
    /// A movement of some of the order's units, at the price that it was won for.
    pub(super) fn movement(
        self,
        kind: MovementKind,
        quantity: i32,
        reference: Option<&String>,
    ) -> Movement {
        Movement {
            kind,
            quantity,
            amount: self.order.price.map(|price| price.times(quantity)),
            reference: reference.cloned(),
            store: self.author.store.clone(),
            restocked: 0,
            undoes: None,
        }
    }
}
