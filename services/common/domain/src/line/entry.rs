//! One buyer's entry in a voucher's line.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

use crate::{OrderId, UserId, VoucherId, Wish};

/// Where an entry stands. A waiting entry reads `closed` while the sale has ended or the line is off.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema, EnumString, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum EntryStatus {
    Waiting,
    Served,
    Left,
    Closed,
}

impl EntryStatus {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// An entry as it is stored. A buyer has one for each voucher, which entering again reuses. Callers and
/// events see it as [`crate::published::Entry`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    pub voucher_id: VoucherId,
    pub user_id: UserId,
    pub wish: Wish,
    /// `Closed` is stored only if the entry could not be served when its turn came.
    pub status: EntryStatus,
    pub ticket: Option<i64>,
    pub rank: Option<i64>,
    /// The entry's position in the line. An entry with a ticket has none stored until serving gets
    /// near it. Its place is then its rank.
    pub place: Option<i64>,
    pub order_id: Option<OrderId>,
    /// When the buyer last entered.
    pub created_at: Timestamp,
    pub version: i32,
}

/// Facts about the line that are needed to show an entry, in addition to the entry and its voucher.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Front {
    pub commitment: Option<String>,
    /// No entry waits at a lower place.
    pub first_place: i64,
}

impl Entry {
    /// The key of an entry's events. A voucher's id has no colon.
    pub fn key(voucher: &VoucherId, user: &UserId) -> String {
        format!("{voucher}:{user}")
    }

    pub(super) fn with_status(&self, status: EntryStatus) -> Self {
        Self { status, version: self.version + 1, ..self.clone() }
    }
}
