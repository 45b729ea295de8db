//! Why a voucher cannot be bought at its `server_time`, and what Redis needs to say the same.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use strum::IntoStaticStr;
use utoipa::ToSchema;

use crate::{Members, Refusal, Scopes, Voucher, line::Priority};

/// Where a sale stands. Only an `open` voucher can be bought.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema, IntoStaticStr,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum VoucherState {
    Scheduled,
    Open,
    Paused,
    SoldOut,
    Ended,
    Cancelled,
}

impl VoucherState {
    pub fn as_str(self) -> &'static str {
        self.into()
    }
}

type Field = (&'static str, fn(&Voucher) -> String);

/// The named fields that the scripts get. A time is in microseconds, and what is absent is "".
pub const SNAPSHOT: &[Field] = &[
    ("version", |it| it.counters.version.to_string()),
    ("free", |it| it.counters.available.to_string()),
    ("taken", |it| it.counters.taken.to_string()),
    ("erasures", |it| it.counters.erasures.to_string()),
    ("starts_at", |it| micros(it.terms.starts_at)),
    ("ends_at", |it| micros(it.end())),
    ("paused", |it| u8::from(it.is_paused()).to_string()),
    ("max_quantity", |it| it.terms.max_quantity.to_string()),
    ("max_rebuys", |it| it.terms.max_rebuys.to_string()),
    ("members_scope", |it| it.terms.members.as_ref().map_or("", |it| &it.scope).into()),
    ("members_until", |it| micros(it.terms.members.as_ref().and_then(|it| it.until))),
    ("line", |it| it.terms.line.as_str().into()),
    ("line_refusal", |it| match it.priority() {
        None => String::new(),
        Some(Priority::Draw) => "draw_pending".into(),
        Some(Priority::Entry) => "sold_out".into(),
    }),
];

fn micros(time: Option<Timestamp>) -> String {
    time.map(|time| time.as_microsecond().to_string()).unwrap_or_default()
}

impl Voucher {
    pub fn state(&self) -> VoucherState {
        match self.closure().or_else(|| self.kept_for_line()).or_else(|| self.shortage(1)) {
            _ if self.is_cancelled() => VoucherState::Cancelled,
            None => VoucherState::Open,
            Some(Refusal::Ended) => VoucherState::Ended,
            Some(Refusal::NotStarted { .. } | Refusal::DrawPending) => VoucherState::Scheduled,
            Some(Refusal::Paused) => VoucherState::Paused,
            Some(_) => VoucherState::SoldOut,
        }
    }

    /// Why this buyer is turned away. `reserve.lua` keeps the same precedence.
    pub(crate) fn refusal_of(&self, quantity: i32, scopes: &Scopes) -> Option<Refusal> {
        self.excess(quantity)
            .or_else(|| self.closure())
            .or_else(|| self.exclusion(scopes))
            .or_else(|| self.kept_for_line())
            .or_else(|| self.shortage(quantity))
    }

    pub fn snapshot(&self) -> Vec<(&'static str, String)> {
        SNAPSHOT.iter().map(|(name, value)| (*name, value(self))).collect()
    }

    pub(crate) fn excess(&self, quantity: i32) -> Option<Refusal> {
        let max_quantity = self.terms.max_quantity;
        (quantity > max_quantity).then_some(Refusal::TooMany { max_quantity })
    }

    /// Nobody gets an order that no till would take.
    fn end(&self) -> Option<Timestamp> {
        [self.terms.ends_at, self.terms.redeem_until, self.counters.cancelled_at]
            .into_iter()
            .flatten()
            .min()
    }

    fn is_paused(&self) -> bool {
        self.terms.paused || self.shop.is_halted
    }

    /// What stops even a grant.
    pub(crate) fn expiry(&self) -> Option<Refusal> {
        let is_over = self.terms.redeem_until.is_some_and(|last| last <= self.server_time);
        (is_over || self.is_cancelled()).then_some(Refusal::Ended)
    }

    pub fn has_ended(&self) -> bool {
        self.is_cancelled() || self.end().is_some_and(|end| end <= self.server_time)
    }

    /// The start of the sale, if that is still to come.
    pub(crate) fn coming_start(&self) -> Option<Timestamp> {
        self.terms.starts_at.filter(|start| self.server_time < *start)
    }

    /// Why the sale is closed, whatever its stock.
    pub(crate) fn closure(&self) -> Option<Refusal> {
        (self.has_ended().then_some(Refusal::Ended))
            .or_else(|| self.coming_start().map(|starts_at| Refusal::NotStarted { starts_at }))
            .or(self.is_paused().then_some(Refusal::Paused))
    }

    pub(crate) fn exclusion(&self, scopes: &Scopes) -> Option<Refusal> {
        let Members { scope, until } = self.terms.members.as_ref()?;
        let is_for_members = until.is_none_or(|until| self.server_time < until);
        (is_for_members && !scopes.has(scope)).then_some(Refusal::MembersOnly)
    }

    fn kept_for_line(&self) -> Option<Refusal> {
        self.priority().map(|priority| match priority {
            Priority::Draw => Refusal::DrawPending,
            Priority::Entry => Refusal::SoldOut,
        })
    }

    pub(crate) fn shortage(&self, quantity: i32) -> Option<Refusal> {
        match self.counters.available {
            ..=0 => Some(Refusal::SoldOut),
            available if available < quantity.into() => Some(Refusal::NotEnoughLeft { available }),
            _ => None,
        }
    }
}
