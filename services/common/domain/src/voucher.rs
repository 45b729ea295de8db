//! A voucher, and the quota that decides whether it can be bought.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Refusal, VoucherId, VoucherTerms, published};

/// Names one unbroken run of the database. After a fail-over or a restore it is another, and versions
/// from two histories cannot be compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct History(pub i64);

/// The gate of one voucher at one moment. Postgres holds the truth and Redis a snapshot.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Quota {
    /// Raised by every change, so that the newer of two snapshots is known.
    pub version: i64,
    /// Units with no live order.
    pub free: i64,
    /// Reservations ever made.
    pub taken: i64,
    pub starts_at: Option<Timestamp>,
    pub ends_at: Option<Timestamp>,
    pub paused: bool,
    pub history: History,
}

impl Quota {
    /// Why a new buyer is turned away at `now`. `reserve.lua` keeps the same precedence.
    pub fn refusal(&self, now: Timestamp) -> Option<Refusal> {
        if self.ends_at.is_some_and(|end| now >= end) {
            Some(Refusal::Ended)
        } else if let Some(starts_at) = self.starts_at.filter(|start| now < *start) {
            Some(Refusal::NotStarted { starts_at })
        } else if self.paused {
            Some(Refusal::Paused)
        } else if self.free <= 0 {
            Some(Refusal::SoldOut)
        } else {
            None
        }
    }
}

/// Where a sale stands. Only an `open` voucher can be bought.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VoucherState {
    Scheduled,
    Open,
    Paused,
    SoldOut,
    Ended,
}

/// A voucher on sale. Callers and events see it as [`published::Voucher`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "published::Voucher", from = "published::Voucher")]
pub struct Voucher {
    pub id: VoucherId,
    pub name: String,
    /// The most units that can have a live order at once.
    pub total: i64,
    /// Units with no live order.
    pub available: i64,
    pub state: VoucherState,
    pub paused: bool,
    /// Absent if the sale opened when it was created.
    pub starts_at: Option<Timestamp>,
    /// Absent if the sale has no end.
    pub ends_at: Option<Timestamp>,
    /// How long after its confirmation an unpaid order expires. Absent if it never does.
    pub pay_within_seconds: Option<i32>,
    /// Rises with every edit and every sale.
    pub version: i64,
    pub created_at: Timestamp,
    /// The moment that `state` refers to, on the clock that opens and ends the sale.
    pub server_time: Timestamp,
    /// Reservations ever made. With `version` and `available` it rebuilds the quota.
    pub taken: i64,
    /// Rises with edits only: it is the entity tag.
    pub revision: i64,
    /// Where it was read.
    pub history: History,
}

impl Voucher {
    pub fn quota(&self) -> Quota {
        Quota {
            version: self.version,
            free: self.available,
            taken: self.taken,
            starts_at: self.starts_at,
            ends_at: self.ends_at,
            paused: self.paused,
            history: self.history,
        }
    }

    pub fn terms(&self) -> VoucherTerms {
        VoucherTerms {
            name: self.name.clone(),
            total: self.total,
            starts_at: self.starts_at,
            ends_at: self.ends_at,
            pay_within_seconds: self.pay_within_seconds,
            paused: self.paused,
        }
    }

    /// The same voucher with `state` and `server_time` brought to `now`.
    pub fn at(self, now: Timestamp) -> Self {
        let state = match self.quota().refusal(now) {
            None => VoucherState::Open,
            Some(Refusal::Ended) => VoucherState::Ended,
            Some(Refusal::NotStarted { .. }) => VoucherState::Scheduled,
            Some(Refusal::Paused) => VoucherState::Paused,
            Some(Refusal::SoldOut) => VoucherState::SoldOut,
        };
        Self { state, server_time: now, ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_includes_its_start_and_excludes_its_end() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let (starts_at, ends_at) = (Some(at(10)), Some(at(20)));
        let quota = Quota {
            version: 1,
            free: 1,
            taken: 0,
            starts_at,
            ends_at,
            paused: false,
            history: History(1),
        };
        assert_eq!(quota.refusal(at(9)), Some(Refusal::NotStarted { starts_at: at(10) }));
        assert_eq!(quota.refusal(at(10)), None);
        assert_eq!(quota.refusal(at(20)), Some(Refusal::Ended));
        assert_eq!(Quota { free: 0, paused: true, ..quota }.refusal(at(15)), Some(Refusal::Paused));
    }
}
