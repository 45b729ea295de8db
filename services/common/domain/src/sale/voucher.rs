//! A voucher: the terms that the shop has set, and the counters that the sale moves.

use jiff::Timestamp;
use serde::Serialize;

use crate::{EventKind, Terms, VoucherId, VoucherState, line::Line, published};

/// Identifies one uninterrupted run of Postgres. It changes after a restart, a fail-over, a restore
/// or an upgrade. Versions from two different histories cannot be compared.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct History(pub i64);

/// A voucher at one moment. Callers and events see it as [`published::Voucher`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(into = "published::Voucher")]
pub struct Voucher {
    pub id: VoucherId,
    pub terms: Terms,
    pub counters: Counters,
    pub line: Line,
    pub created_at: Timestamp,
    /// That moment, on the clock that opens and ends the sale.
    pub server_time: Timestamp,
    /// The run of Postgres that the voucher was read from.
    pub history: History,
    pub shop: ShopState,
}

/// What holds for all vouchers alike.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ShopState {
    pub is_halted: bool,
    pub halts_tills: bool,
    /// Postgres's history has changed, and it is not yet known whether commits were lost.
    pub awaits_check: bool,
}

/// They change only under the quota's lock.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Counters {
    /// Rises with every change, so that the newer of two snapshots is known.
    pub version: i64,
    /// Rises with edits only. It is the voucher's HTTP `ETag`.
    pub revision: i64,
    /// Units that have no live order and are not written off.
    pub available: i64,
    /// Reservations ever made, and their units.
    pub taken: i64,
    pub units_taken: i64,
    /// Units that were refunded and are not sold again.
    pub written_off: i64,
    /// How many times a buyer's id was erased. When this rises, Redis drops the buyers that it has
    /// stored, so that it keeps no erased id.
    pub erasures: i64,
    /// Units have come back while nobody could buy them, so `back_in_stock` is still to be published.
    pub owes_back_in_stock: bool,
    /// When the offer was called off, which is for good.
    pub cancelled_at: Option<Timestamp>,
}

impl Voucher {
    pub fn is_cancelled(&self) -> bool {
        self.counters.cancelled_at.is_some()
    }

    /// Raises the version after a change of the stock or the line, and returns the stock event that
    /// the change causes, if any. The caller must hold the quota's lock.
    pub fn changed(&mut self, was_available: i64) -> Option<EventKind> {
        self.counters.version += 1;
        self.stock_news(was_available)
    }

    /// The event to publish if the voucher has just sold out or is back in stock. It counts as back
    /// in stock only once a purchase can succeed. Until then, this sets `owes_back_in_stock`.
    pub fn stock_news(&mut self, was_available: i64) -> Option<EventKind> {
        let (state, counters) = (self.state(), &mut self.counters);
        let was_out = std::mem::take(&mut counters.owes_back_in_stock) || was_available <= 0;
        if counters.available <= 0 {
            return (!was_out).then_some(EventKind::SoldOut);
        }
        // The start of a sale has no event, so nothing is owed for it.
        counters.owes_back_in_stock =
            was_out && !matches!(state, VoucherState::Open | VoucherState::Scheduled);
        (was_out && state == VoucherState::Open).then_some(EventKind::BackInStock)
    }
}
