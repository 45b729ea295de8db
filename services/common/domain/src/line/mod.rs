//! The line: a voucher's waiting list, and its fair start.
//!
//! Entries have an order, and a free unit goes to the first waiting entry whose quantity fits. They get
//! their units from the same [`crate::admission`] rule as any buyer. In a draw, those who enter before
//! the start get tickets, which [`draw`] puts in order, and everyone else queues behind them.

pub mod drand;
pub mod draw;
mod entry;
mod rules;
#[cfg(test)]
mod tests;
mod waiting;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};
use utoipa::ToSchema;

pub use entry::{Entry, EntryStatus, Front};
pub use rules::{Entered, Entering, Served, enter, leave, serve};
pub use waiting::Waiting;

use crate::Voucher;

/// Who gets the units that not everyone can have.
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
pub enum LineKind {
    #[default]
    Off,
    Waitlist,
    Draw,
}

impl LineKind {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// How far a draw has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum DrawStage {
    #[default]
    Open,
    /// The tickets and the seed are fixed, and the ranking is being stored.
    Sealed,
    Drawn,
}

impl DrawStage {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

/// A voucher's line. It changes only under the quota's lock.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line {
    pub stage: DrawStage,
    pub waiting: Waiting,
    /// The tickets of the draw. They take the places from 1 to this, by their rank.
    pub tickets: i64,
    /// How often someone has queued without a ticket. They take the places behind the tickets.
    pub arrivals: i64,
    /// Entries with a rank up to this have that rank stored as their place. A place is stored only
    /// when serving gets near it, because most entries of a large draw are never served.
    pub placed: i64,
}

/// Why the free units are not for direct purchases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Priority {
    Draw,
    /// There are enough free units for a waiting entry, so they go to the line.
    Entry,
}

impl Line {
    pub fn ever_had_entries(&self) -> bool {
        self.tickets + self.arrivals > 0
    }

    /// The place of whoever queues next.
    pub fn next_place(&self) -> i64 {
        self.tickets + self.arrivals + 1
    }

    /// Every place up to this is stored on its entry.
    pub fn last_stored_place(&self) -> i64 {
        if self.placed < self.tickets { self.placed } else { i64::MAX }
    }
}

impl Voucher {
    pub(crate) fn priority(&self) -> Option<Priority> {
        if self.awaits_draw() {
            return Some(Priority::Draw);
        }
        let has_line = self.terms.line != LineKind::Off;
        (has_line && self.line.waiting.fits(self.counters.available)).then_some(Priority::Entry)
    }

    pub fn awaits_draw(&self) -> bool {
        self.terms.line == LineKind::Draw && self.line.stage != DrawStage::Drawn
    }

    /// Whether a waiting entry is owed units at `server_time`.
    pub fn can_serve_line(&self) -> bool {
        self.priority() == Some(Priority::Entry) && self.closure().is_none()
    }

    /// Whether waiting entries are shown as `closed`. They wait again if the line is switched back
    /// on or the sale is extended.
    pub fn is_line_closed(&self) -> bool {
        self.terms.line == LineKind::Off || self.has_ended()
    }

    /// The time from which the line needs a draw or needs serving, if the voucher stays as it is.
    /// `None` if it needs neither.
    pub fn line_due_at(&self) -> Option<Timestamp> {
        let start = self.terms.starts_at.unwrap_or(self.server_time);
        match self.priority().filter(|_| !self.is_cancelled())? {
            Priority::Draw => {
                let lacks_seed =
                    self.line.stage == DrawStage::Open && self.terms.seed_source.is_some();
                (!(lacks_seed && self.has_ended())).then_some(start)
            }
            Priority::Entry => {
                (!self.terms.paused && !self.has_ended()).then(|| start.max(self.server_time))
            }
        }
    }
}
