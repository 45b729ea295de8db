//! The line: a voucher's waiting list, and its fair start.
//!
//! Entries have an order, and a free unit goes to the first waiting entry whose quantity fits. They get
//! their units from the same [`crate::admission`] rule as any buyer. In a draw, those who enter before
//! the start get tickets, which [`draw`] puts in order, and everyone else queues behind them.

pub mod draw;
mod entry;
mod rules;
#[cfg(test)]
mod tests;
mod waiting;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use entry::{Entry, EntryStatus, Front};
pub use rules::{Entered, Entering, Served, enter, leave, serve};
pub use waiting::Waiting;

use crate::{Refusal, Voucher};

/// Who gets the units that not everyone can have.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum LineKind {
    #[default]
    Off,
    Waitlist,
    Draw,
}

impl LineKind {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Off => "off",
            Self::Waitlist => "waitlist",
            Self::Draw => "draw",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Off, Self::Waitlist, Self::Draw].into_iter().find(|kind| kind.as_str() == name)
    }
}

/// How far a draw has got.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum DrawStage {
    #[default]
    Open,
    /// The tickets and the seed are fixed, and the ranking is being stored.
    Sealed,
    Drawn,
}

impl DrawStage {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Open => "open",
            Self::Sealed => "sealed",
            Self::Drawn => "drawn",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Open, Self::Sealed, Self::Drawn].into_iter().find(|stage| stage.as_str() == name)
    }
}

/// A voucher's line. It changes only under the quota's lock.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line {
    pub kind: LineKind,
    pub seed_source: Option<String>,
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

/// What a direct purchase needs to know of the line. Redis has a copy of it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct LineGate {
    pub kind: LineKind,
    pub claim: Option<Claim>,
}

/// Why the free units are not for direct purchases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Claim {
    Draw,
    /// There are enough free units for a waiting entry, so they go to the line.
    Entry,
}

impl Claim {
    pub fn refusal(self) -> Refusal {
        match self {
            Self::Draw => Refusal::DrawPending,
            Self::Entry => Refusal::SoldOut,
        }
    }
}

impl Line {
    pub fn gate(&self, free: i64) -> LineGate {
        let claim = if self.awaits_draw() {
            Some(Claim::Draw)
        } else {
            (self.kind != LineKind::Off && self.waiting.fits(free)).then_some(Claim::Entry)
        };
        LineGate { kind: self.kind, claim }
    }

    pub fn awaits_draw(&self) -> bool {
        self.kind == LineKind::Draw && self.stage != DrawStage::Drawn
    }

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
    /// Whether a waiting entry is owed units at `server_time`.
    pub fn can_serve_line(&self) -> bool {
        let quota = self.quota();
        quota.line.claim == Some(Claim::Entry) && quota.closure(self.server_time).is_none()
    }

    /// Whether waiting entries are shown as `closed`. They wait again if the line is switched back
    /// on or the sale is extended.
    pub fn is_line_closed(&self) -> bool {
        self.line.kind == LineKind::Off || self.has_ended()
    }

    /// The time from which the line needs a draw or needs serving, if the voucher stays as it is.
    /// `None` if it needs neither.
    pub fn line_due_at(&self) -> Option<Timestamp> {
        let start = self.starts_at.unwrap_or(self.server_time);
        match self.line.gate(self.available).claim? {
            Claim::Draw => {
                let lacks_seed =
                    self.line.stage == DrawStage::Open && self.line.seed_source.is_some();
                (!(lacks_seed && self.has_ended())).then_some(start)
            }
            Claim::Entry => {
                (!self.paused && !self.has_ended()).then(|| start.max(self.server_time))
            }
        }
    }

    fn has_ended(&self) -> bool {
        self.ends_at.is_some_and(|end| end <= self.server_time)
    }
}
