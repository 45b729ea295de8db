//! A voucher, and the quota that decides whether it can be bought.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{
    EventKind, Limits, Offer, Refusal, Scopes, VoucherId, VoucherTerms,
    line::{Claim, Line, LineGate},
    published,
};

/// Identifies one uninterrupted run of Postgres. It changes after a restart, a fail-over or a
/// restore. Versions from two different histories cannot be compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct History(pub i64);

/// The counters and terms that decide whether a voucher can be bought, at one moment. Postgres has
/// the true values, and Redis has a snapshot of them.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Quota {
    /// Raised by every change, so that the newer of two snapshots is known.
    pub version: i64,
    /// Units that have no live order and are not written off.
    pub free: i64,
    /// Reservations ever made.
    pub taken: i64,
    pub starts_at: Option<Timestamp>,
    pub ends_at: Option<Timestamp>,
    pub paused: bool,
    pub history: History,
    pub limits: Limits,
    /// How many times a buyer's id was erased. When this rises, Redis drops the buyers that it has
    /// stored, so that it keeps no erased id.
    pub erasures: i64,
    pub line: LineGate,
}

impl Quota {
    /// Why everyone is turned away at `now`.
    pub fn refusal(&self, now: Timestamp) -> Option<Refusal> {
        self.closure(now).or(self.line.claim.map(Claim::refusal)).or_else(|| self.shortage(1))
    }

    /// Why this buyer is turned away at `now`. `reserve.lua` keeps the same precedence.
    pub fn refusal_of(&self, quantity: i32, scopes: &Scopes, now: Timestamp) -> Option<Refusal> {
        self.excess(quantity)
            .or_else(|| self.closure(now))
            .or_else(|| self.limits.shuts_out(scopes, now).then_some(Refusal::MembersOnly))
            .or(self.line.claim.map(Claim::refusal))
            .or_else(|| self.shortage(quantity))
    }

    pub(crate) fn excess(&self, quantity: i32) -> Option<Refusal> {
        let max_quantity = self.limits.max_quantity;
        (quantity > max_quantity).then_some(Refusal::TooMany { max_quantity })
    }

    pub(crate) fn shortage(&self, quantity: i32) -> Option<Refusal> {
        match self.free {
            ..=0 => Some(Refusal::SoldOut),
            available if available < quantity.into() => Some(Refusal::NotEnoughLeft { available }),
            _ => None,
        }
    }

    /// Why the sale is closed at `now`, whatever its stock.
    pub(crate) fn closure(&self, now: Timestamp) -> Option<Refusal> {
        if self.ends_at.is_some_and(|end| now >= end) {
            Some(Refusal::Ended)
        } else if let Some(starts_at) = self.starts_at.filter(|start| now < *start) {
            Some(Refusal::NotStarted { starts_at })
        } else {
            self.paused.then_some(Refusal::Paused)
        }
    }
}

/// Where a sale stands. Only an `open` voucher can be bought.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum VoucherState {
    Scheduled,
    Open,
    Paused,
    SoldOut,
    Ended,
}

impl VoucherState {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Scheduled => "scheduled",
            Self::Open => "open",
            Self::Paused => "paused",
            Self::SoldOut => "sold_out",
            Self::Ended => "ended",
        }
    }
}

/// A voucher on sale. Callers and events see it as [`published::Voucher`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(into = "published::Voucher", from = "published::Voucher")]
pub struct Voucher {
    pub id: VoucherId,
    pub name: String,
    /// The most units that can have a live order at once.
    pub total: i64,
    /// Units that have no live order and are not written off.
    pub available: i64,
    pub state: VoucherState,
    pub paused: bool,
    /// Absent if the sale opened when it was created.
    pub starts_at: Option<Timestamp>,
    /// Absent if the sale has no end.
    pub ends_at: Option<Timestamp>,
    /// How long after its confirmation an unpaid order expires. Absent if it never does.
    pub pay_within_seconds: Option<i32>,
    /// Rises with every edit, every sale and every change in the line.
    pub version: i64,
    pub created_at: Timestamp,
    /// The moment that `state` refers to, on the clock that opens and ends the sale.
    pub server_time: Timestamp,
    /// Reservations ever made. With `version` and `available` it rebuilds the quota.
    pub taken: i64,
    /// Rises with edits only. It is the voucher's HTTP `ETag`.
    pub revision: i64,
    /// The run of Postgres that the voucher was read from.
    pub history: History,
    pub offer: Offer,
    pub limits: Limits,
    /// Units that were refunded and are not sold again.
    pub written_off: i64,
    /// The units of all reservations ever made.
    pub units_taken: i64,
    pub erasures: i64,
    /// Units have come back while nobody could buy them, so `back_in_stock` is still to be published.
    pub owes_back_in_stock: bool,
    pub line: Line,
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
            limits: self.limits.clone(),
            erasures: self.erasures,
            line: self.line.gate(self.available),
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
            offer: self.offer.clone(),
            limits: self.limits.clone(),
            line: self.line.kind,
            seed_source: self.line.seed_source.clone(),
        }
    }

    /// The same voucher with `state` and `server_time` brought to `now`.
    pub fn at(mut self, now: Timestamp) -> Self {
        self.move_to(now);
        self
    }

    /// Raises the version after a change of the stock or the line, and returns the stock event that
    /// the change causes, if any. The caller must hold the quota's lock.
    pub fn changed(&mut self, was_available: i64) -> Option<EventKind> {
        self.version += 1;
        self.stock_news(was_available)
    }

    /// The event to publish if the voucher has just sold out or is back in stock. It counts as back
    /// in stock only once a purchase can succeed. Until then, this sets `owes_back_in_stock`.
    pub fn stock_news(&mut self, was_available: i64) -> Option<EventKind> {
        self.move_to(self.server_time);
        let was_out = std::mem::take(&mut self.owes_back_in_stock) || was_available <= 0;
        if self.available <= 0 {
            return (!was_out).then_some(EventKind::SoldOut);
        }
        // The start of a sale has no event, so nothing is owed for it.
        self.owes_back_in_stock =
            was_out && !matches!(self.state, VoucherState::Open | VoucherState::Scheduled);
        (was_out && self.state == VoucherState::Open).then_some(EventKind::BackInStock)
    }

    fn move_to(&mut self, now: Timestamp) {
        self.server_time = now;
        self.state = match self.quota().refusal(now) {
            None => VoucherState::Open,
            Some(Refusal::Ended) => VoucherState::Ended,
            Some(Refusal::NotStarted { .. } | Refusal::DrawPending) => VoucherState::Scheduled,
            Some(Refusal::Paused) => VoucherState::Paused,
            Some(_) => VoucherState::SoldOut,
        };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_includes_its_start_and_excludes_its_end() {
        let at = |second| Timestamp::from_second(second).unwrap();
        let (starts_at, ends_at) = (Some(at(10)), Some(at(20)));
        let quota = Quota { free: 1, starts_at, ends_at, ..Quota::default() };
        assert_eq!(quota.refusal(at(9)), Some(Refusal::NotStarted { starts_at: at(10) }));
        assert_eq!(quota.refusal(at(10)), None);
        assert_eq!(quota.refusal(at(20)), Some(Refusal::Ended));
        assert_eq!(Quota { free: 0, paused: true, ..quota }.refusal(at(15)), Some(Refusal::Paused));
    }
}
