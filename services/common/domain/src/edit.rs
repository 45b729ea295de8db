//! What a shop sets on a voucher, and the rules for changing it during a sale.

use jiff::Timestamp;

use crate::Voucher;

/// The largest total of one voucher.
pub const MAX_TOTAL: i64 = 1_000_000_000;

/// The part of a voucher that the shop decides.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct VoucherTerms {
    pub name: String,
    pub total: i64,
    pub starts_at: Option<Timestamp>,
    pub ends_at: Option<Timestamp>,
    pub pay_within_seconds: Option<i32>,
    pub paused: bool,
}

impl VoucherTerms {
    pub fn ends_before_it_starts(&self) -> bool {
        self.starts_at.zip(self.ends_at).is_some_and(|(start, end)| end <= start)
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
    /// The edit applies only to one of these revisions.
    pub if_revision_in: Option<Vec<i64>>,
}

/// Why an edit changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum EditRefusal {
    NotFound,
    Conflict,
    EndsBeforeItStarts,
    TotalBelowSold { sold: i64 },
}

impl VoucherEdit {
    /// The terms after this edit. `voucher` must have been read under its lock.
    pub fn apply_to(&self, voucher: &Voucher) -> Result<VoucherTerms, EditRefusal> {
        if self.if_revision_in.as_ref().is_some_and(|known| !known.contains(&voucher.revision)) {
            return Err(EditRefusal::Conflict);
        }
        let terms = VoucherTerms {
            name: self.name.as_ref().unwrap_or(&voucher.name).clone(),
            total: self.total.unwrap_or(voucher.total),
            starts_at: self.starts_at.unwrap_or(voucher.starts_at),
            ends_at: self.ends_at.unwrap_or(voucher.ends_at),
            pay_within_seconds: self.pay_within_seconds.unwrap_or(voucher.pay_within_seconds),
            paused: self.paused.unwrap_or(voucher.paused),
        };
        let sold = voucher.total - voucher.available;
        if terms.ends_before_it_starts() {
            Err(EditRefusal::EndsBeforeItStarts)
        } else if terms.total < sold {
            Err(EditRefusal::TotalBelowSold { sold })
        } else {
            Ok(terms)
        }
    }
}
