//! What a shop sets on a voucher, and the rules for changing it during a sale.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::{Limits, MAX_METADATA_KEYS, Members, Metadata, Offer, Price, Voucher, line::LineKind};

/// The largest total of one voucher.
pub const MAX_TOTAL: i64 = 1_000_000_000;

/// The part of a voucher that the shop decides.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct VoucherTerms {
    pub name: String,
    pub total: i64,
    pub starts_at: Option<Timestamp>,
    pub ends_at: Option<Timestamp>,
    pub pay_within_seconds: Option<i32>,
    pub paused: bool,
    pub offer: Offer,
    pub limits: Limits,
    pub line: LineKind,
    pub seed_source: Option<String>,
}

impl VoucherTerms {
    pub fn ends_before_it_starts(&self) -> bool {
        self.starts_at.zip(self.ends_at).is_some_and(|(start, end)| end <= start)
    }

    /// Refuses terms that contradict each other.
    pub fn check(&self) -> Result<(), EditRefusal> {
        if self.ends_before_it_starts() {
            Err(EditRefusal::EndsBeforeItStarts)
        } else if self.offer.metadata.len() > MAX_METADATA_KEYS {
            Err(EditRefusal::TooMuchMetadata)
        } else if self.seed_source.is_some() && self.line != LineKind::Draw {
            Err(EditRefusal::SeedSourceWithoutDraw)
        } else {
            self.check_new_draw(Timestamp::MIN)
        }
    }

    /// Refuses a draw that nobody could enter at `now`.
    pub fn check_new_draw(&self, now: Timestamp) -> Result<(), EditRefusal> {
        let is_late =
            self.line == LineKind::Draw && self.starts_at.is_none_or(|start| start <= now);
        if is_late { Err(EditRefusal::DrawNeedsFutureStart) } else { Ok(()) }
    }

    /// The terms of the draw. They cannot change once a buyer has a ticket.
    fn of_draw(&self) -> (LineKind, Option<&str>, Option<Timestamp>) {
        (self.line, self.seed_source.as_deref(), self.starts_at)
    }
}

/// A change to some terms. `None` leaves a term alone and `Some(None)` clears it.
#[derive(Debug, Clone, Default)]
pub struct VoucherEdit {
    pub name: Option<String>,
    pub total: Option<i64>,
    pub starts_at: Option<Option<Timestamp>>,
    pub ends_at: Option<Option<Timestamp>>,
    pub pay_within_seconds: Option<Option<i32>>,
    pub paused: Option<bool>,
    pub price: Option<Option<Price>>,
    /// Values to merge into the metadata. A key whose value is `None` is removed.
    pub metadata: Option<Option<BTreeMap<String, Option<String>>>>,
    pub listed: Option<bool>,
    pub redeem_until: Option<Option<Timestamp>>,
    pub max_quantity: Option<i32>,
    pub max_rebuys: Option<i32>,
    pub members: Option<Option<Members>>,
    pub line: Option<LineKind>,
    pub seed_source: Option<Option<String>>,
    /// The edit applies only if the voucher's current revision is one of these.
    pub if_revision_in: Option<Vec<i64>>,
}

/// Why an edit changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditRefusal {
    NotFound,
    Conflict,
    EndsBeforeItStarts,
    TotalBelowSold {
        sold: i64,
    },
    TooMuchMetadata,
    SeedSourceWithoutDraw,
    DrawNeedsFutureStart,
    /// The line cannot become a draw once it has had entries, because the tickets would go ahead of
    /// the buyers who have queued.
    DrawAfterEntries,
    DrawCommitted,
}

impl VoucherEdit {
    /// The terms after this edit. `voucher` must have been read under its lock.
    pub fn apply_to(&self, voucher: &Voucher) -> Result<VoucherTerms, EditRefusal> {
        if self.if_revision_in.as_ref().is_some_and(|known| !known.contains(&voucher.revision)) {
            return Err(EditRefusal::Conflict);
        }
        let terms = self.merged_into(voucher.terms());
        if terms.of_draw() != voucher.terms().of_draw() {
            if voucher.line.tickets > 0 {
                return Err(EditRefusal::DrawCommitted);
            }
            terms.check_new_draw(voucher.server_time)?;
            if terms.line == LineKind::Draw && voucher.line.ever_had_entries() {
                return Err(EditRefusal::DrawAfterEntries);
            }
        }
        terms.check()?;
        let sold = voucher.total - voucher.available;
        if terms.total < sold { Err(EditRefusal::TotalBelowSold { sold }) } else { Ok(terms) }
    }

    /// `terms` with this edit's values, unchecked.
    pub fn merged_into(&self, terms: VoucherTerms) -> VoucherTerms {
        let line = self.line.unwrap_or(terms.line);
        let seed_source = terms.seed_source.filter(|_| line == LineKind::Draw);
        VoucherTerms {
            line,
            seed_source: self.seed_source.clone().unwrap_or(seed_source),
            name: self.name.clone().unwrap_or(terms.name),
            total: self.total.unwrap_or(terms.total),
            starts_at: self.starts_at.unwrap_or(terms.starts_at),
            ends_at: self.ends_at.unwrap_or(terms.ends_at),
            pay_within_seconds: self.pay_within_seconds.unwrap_or(terms.pay_within_seconds),
            paused: self.paused.unwrap_or(terms.paused),
            offer: Offer {
                price: self.price.unwrap_or(terms.offer.price),
                metadata: self.merged_metadata(terms.offer.metadata),
                listed: self.listed.unwrap_or(terms.offer.listed),
                redeem_until: self.redeem_until.unwrap_or(terms.offer.redeem_until),
            },
            limits: Limits {
                max_quantity: self.max_quantity.unwrap_or(terms.limits.max_quantity),
                max_rebuys: self.max_rebuys.unwrap_or(terms.limits.max_rebuys),
                members: self.members.clone().unwrap_or(terms.limits.members),
            },
        }
    }

    /// Whether it sets a term that release 0.1 would ignore.
    pub fn needs_finished_upgrade(&self) -> bool {
        let VoucherTerms { offer, limits, line, .. } = self.merged_into(VoucherTerms::default());
        offer != Offer::default() || limits != Limits::default() || line != LineKind::Off
    }

    fn merged_metadata(&self, mut metadata: Metadata) -> Metadata {
        let Some(edit) = &self.metadata else { return metadata };
        let Some(values) = edit else { return Metadata::new() };
        for (key, value) in values {
            match value {
                Some(value) => metadata.insert(key.clone(), value.clone()),
                None => metadata.remove(key),
            };
        }
        metadata
    }
}
