//! Which terms go together, and the rules for changing them during a sale.

use jiff::Timestamp;
use serde_json::{Map, Value, json};

use crate::{
    MAX_METADATA_KEYS, Terms, Voucher,
    line::{
        LineKind,
        drand::{Chain, DRAND, Round},
    },
};

/// The times to pay that a voucher gets with its price, unless the shop gives one.
pub const PAY_WITHIN_SECONDS: i32 = 1_800;
pub const LINE_PAY_WITHIN_SECONDS: i32 = 86_400;

/// New values for some terms.
#[derive(Debug, Clone, Default)]
pub struct VoucherEdit {
    /// By the names of [`Terms`]. A null clears a term. `metadata` is merged key by key, and
    /// any other value is replaced as a whole.
    pub values: Map<String, Value>,
    /// The edit applies only if the voucher's current revision is one of these.
    pub if_revision_in: Option<Vec<i64>>,
    /// Where a draw that asks for drand gets its round.
    pub chain: Chain,
}

/// Why an edit changed nothing.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EditRefusal {
    NotFound,
    Conflict,
    /// The voucher is cancelled, and this term is not one of [`VoucherEdit::OPEN_WHEN_CANCELLED`].
    Cancelled {
        term: String,
    },
    /// A null for a term that must have a value.
    NotOptional {
        term: String,
    },
    EndsBeforeItStarts,
    /// `redeem_until` comes before the sale can begin.
    NeverRedeemable,
    RedemptionEndsBeforeItStarts,
    TestIsFixed,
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
    /// `seed_source` starts with `drand:`, and does not name the round that follows from `starts_at`.
    RoundIsNotFree,
    /// `group` or `one_per` would change after the first order or entry.
    LimitsAreFixed,
}

impl VoucherEdit {
    /// Staff can still hide a cancelled voucher, or explain it. A change of any other term would seem
    /// to sell or to redeem it again, and do nothing.
    pub const OPEN_WHEN_CANCELLED: [&str; 3] = ["name", "listed", "metadata"];

    /// The terms of a new voucher. Here a null asks for the default.
    pub fn new_terms(&self) -> Result<Terms, EditRefusal> {
        let mut terms = self.merged_into(&Terms::default());
        self.limit_the_time_to_pay(&mut terms);
        self.pick_round(&Terms::default(), &mut terms, 0)?;
        terms.check()?;
        terms.check_redeemable(Timestamp::MIN).map(|()| terms)
    }

    /// The terms after this edit. `voucher` must have been read under its lock.
    pub fn apply_to(&self, voucher: &Voucher) -> Result<Terms, EditRefusal> {
        let revision = voucher.counters.revision;
        if self.if_revision_in.as_ref().is_some_and(|known| !known.contains(&revision)) {
            return Err(EditRefusal::Conflict);
        }
        let defaults = json!(Terms::default());
        let is_needed = |term: &str| {
            !matches!(defaults[term], Value::Null | Value::Object(_) | Value::Array(_))
        };
        if let Some((term, _)) = self.values.iter().find(|it| it.1.is_null() && is_needed(it.0)) {
            return Err(EditRefusal::NotOptional { term: term.clone() });
        }
        let (before, mut terms) = (&voucher.terms, self.merged_into(&voucher.terms));
        if voucher.is_cancelled() {
            self.check_cancelled(before, &terms)?;
        }
        if terms.test != before.test {
            return Err(EditRefusal::TestIsFixed);
        }
        if (&terms.group, &terms.one_per) != (&before.group, &before.one_per)
            && (voucher.counters.taken > 0 || voucher.line.ever_had_entries())
        {
            return Err(EditRefusal::LimitsAreFixed);
        }
        self.pick_round(before, &mut terms, voucher.line.tickets)?;
        // Until now no order needed a time to pay, so the lack of one was not the shop's choice.
        if before.price.map_or(voucher.counters.taken == 0, |price| price.amount == 0) {
            self.limit_the_time_to_pay(&mut terms);
        }
        if (terms.starts_at, terms.redeem_until) != (before.starts_at, before.redeem_until) {
            terms.check_redeemable(Timestamp::MIN)?;
        }
        if terms.of_draw() != voucher.terms.of_draw() {
            if voucher.line.tickets > 0 {
                return Err(EditRefusal::DrawCommitted);
            }
            terms.check_new_draw(voucher.server_time)?;
            if terms.line == LineKind::Draw && voucher.line.ever_had_entries() {
                return Err(EditRefusal::DrawAfterEntries);
            }
        }
        terms.check()?;
        let sold = voucher.terms.total - voucher.counters.available;
        if terms.total < sold { Err(EditRefusal::TotalBelowSold { sold }) } else { Ok(terms) }
    }

    fn check_cancelled(&self, before: &Terms, after: &Terms) -> Result<(), EditRefusal> {
        let (before, after) = (json!(before), json!(after));
        let mut changed = self.values.keys().filter(|term| before[term] != after[term]);
        let fixed = changed.find(|term| !Self::OPEN_WHEN_CANCELLED.contains(&term.as_str()));
        fixed.map_or(Ok(()), |term| Err(EditRefusal::Cancelled { term: term.clone() }))
    }

    fn limit_the_time_to_pay(&self, terms: &mut Terms) {
        let is_decided =
            terms.pay_within_seconds.is_some() || self.values.contains_key("pay_within_seconds");
        if !is_decided && terms.price.is_some_and(|price| price.amount > 0) {
            terms.pay_within_seconds = Some(PAY_WITHIN_SECONDS);
            if !self.values.contains_key("line_pay_within_seconds") {
                terms.line_pay_within_seconds.get_or_insert(LINE_PAY_WITHIN_SECONDS);
            }
        }
    }

    /// A draw that drand seeds always names the round that follows from its start. Any other round
    /// might be known already.
    fn pick_round(
        &self,
        before: &Terms,
        terms: &mut Terms,
        tickets: i64,
    ) -> Result<(), EditRefusal> {
        let Some((source, start)) = terms.seed_source.as_deref().zip(terms.starts_at) else {
            return Ok(());
        };
        let (is_new, round) =
            (terms.seed_source != before.seed_source, self.chain.round_for(start));
        let (named, word) = (Round::named_by(source), source.trim().to_ascii_lowercase());
        // Such a text would pass for a round, and take whatever seed an admin gives.
        if is_new && word.starts_with("drand:") && named != Some(round) {
            return Err(EditRefusal::RoundIsNotFree);
        }
        // A stored source may be the bare word, which its entrants' commitment covers.
        let may_change = is_new || self.values.contains_key("seed_source") && tickets == 0;
        let asks_for_drand = named.is_some() || word == DRAND && may_change;
        if asks_for_drand {
            let kept = before.round().filter(|_| terms.starts_at == before.starts_at);
            terms.seed_source = Some(kept.unwrap_or(round).to_string());
        }
        Ok(())
    }

    fn merged_into(&self, before: &Terms) -> Terms {
        let mut terms = json!(before);
        for (name, value) in &self.values {
            match value {
                Value::Object(keys) if name == "metadata" => {
                    keys.iter().for_each(|(key, value)| set(&mut terms[name], key, value));
                }
                _ => set(&mut terms, name, value),
            }
        }
        let mut terms: Terms = serde_json::from_value(terms).expect("the values were checked");
        if terms.line != LineKind::Draw && !self.values.contains_key("seed_source") {
            terms.seed_source = None;
        }
        terms.listed &= !terms.test;
        terms
    }
}

fn set(object: &mut Value, key: &str, value: &Value) {
    match value {
        Value::Null => drop(object.as_object_mut().and_then(|object| object.remove(key))),
        _ => object[key] = value.clone(),
    }
}

impl Terms {
    /// Refuses terms that contradict each other.
    fn check(&self) -> Result<(), EditRefusal> {
        if self.starts_at.zip(self.ends_at).is_some_and(|(start, end)| end <= start) {
            Err(EditRefusal::EndsBeforeItStarts)
        } else if self.redeem_from.zip(self.redeem_until).is_some_and(|(from, until)| until <= from)
        {
            Err(EditRefusal::RedemptionEndsBeforeItStarts)
        } else if self.metadata.len() > MAX_METADATA_KEYS {
            Err(EditRefusal::TooMuchMetadata)
        } else if self.seed_source.is_some() && self.line != LineKind::Draw {
            Err(EditRefusal::SeedSourceWithoutDraw)
        } else {
            self.check_new_draw(Timestamp::MIN)
        }
    }

    /// Refuses a new voucher that comes too late at `now`.
    pub fn check_in_time(&self, now: Timestamp) -> Result<(), EditRefusal> {
        self.check_new_draw(now).and_then(|()| self.check_redeemable(now))
    }

    fn check_redeemable(&self, now: Timestamp) -> Result<(), EditRefusal> {
        let start = self.starts_at.map_or(now, |start| start.max(now));
        let is_late = self.redeem_until.is_some_and(|last| last <= start);
        if is_late { Err(EditRefusal::NeverRedeemable) } else { Ok(()) }
    }

    /// Refuses a draw that nobody could enter at `now`.
    fn check_new_draw(&self, now: Timestamp) -> Result<(), EditRefusal> {
        let is_late =
            self.line == LineKind::Draw && self.starts_at.is_none_or(|start| start <= now);
        if is_late { Err(EditRefusal::DrawNeedsFutureStart) } else { Ok(()) }
    }

    /// The terms of the draw. They cannot change once a buyer has a ticket.
    fn of_draw(&self) -> (LineKind, Option<&str>, Option<Timestamp>) {
        (self.line, self.seed_source.as_deref(), self.starts_at)
    }
}
