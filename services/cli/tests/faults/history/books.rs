//! The journal as Postgres holds it, the requests that write to it, and the sums that the api gives.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;
use tokio_postgres::Row;

use super::{History, Order, Redemption};
use crate::support::{Answer, Api};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Moved {
    Payment,
    RefusedPayment,
    Refund,
    Redemption,
    Undo,
}

impl Moved {
    fn named(name: &str) -> Self {
        match name {
            "payment" => Self::Payment,
            "refused_payment" => Self::RefusedPayment,
            "refund" => Self::Refund,
            "redemption" => Self::Redemption,
            "undo" => Self::Undo,
            _ => panic!("the journal has the unknown type {name}"),
        }
    }
}

/// One entry of the journal.
#[derive(Clone, Debug)]
pub struct Booking {
    pub kind: Moved,
    /// The version that it made. A refused payment has the one that the order had.
    pub version: i64,
    pub at: Timestamp,
    pub reference: String,
    pub quantity: i64,
    pub amount: Option<i64>,
    pub by: String,
    pub store: Option<String>,
    /// Of an undo: its redemption's version.
    pub undoes: Option<i64>,
}

impl Booking {
    pub(super) fn from_row(row: &Row) -> Self {
        Self {
            kind: Moved::named(row.get("movement")),
            version: row.get("version"),
            at: row.get("at"),
            reference: row.get("reference"),
            quantity: row.get::<_, i32>("quantity").into(),
            amount: row.get("amount"),
            by: row.get("actor"),
            store: row.get("store"),
            undoes: row.get::<_, Option<i32>>("undoes").map(Into::into),
        }
    }

    /// What a till should have heard of it.
    pub fn as_redemption(&self) -> Redemption {
        let Self { version, at, reference, quantity, store, .. } = self.clone();
        Redemption { version, reference, quantity, at, store }
    }

    /// By how much it lowers the number of units that are neither used nor refunded.
    fn units_spent(&self) -> i64 {
        match self.kind {
            Moved::Redemption | Moved::Refund => self.quantity,
            Moved::Undo => -self.quantity,
            Moved::Payment | Moved::RefusedPayment => 0,
        }
    }
}

impl Order {
    pub fn booked(&self, kind: Moved) -> impl Iterator<Item = &Booking> + Clone {
        self.journal.iter().filter(move |booking| booking.kind == kind)
    }

    pub fn has_redemption(&self, told: &Redemption) -> bool {
        self.booked(Moved::Redemption).any(|booking| booking.as_redemption() == *told)
    }

    pub fn is_undone(&self, version: i64) -> bool {
        self.booked(Moved::Undo).any(|undo| undo.undoes == Some(version))
    }

    /// The units that were redeemed, and those that were refunded, when the order had this version.
    pub fn counts_at(&self, version: i64) -> (i64, i64) {
        let units = |kind| -> i64 {
            self.booked(kind).filter(|it| it.version <= version).map(|it| it.quantity).sum()
        };
        (units(Moved::Redemption) - units(Moved::Undo), units(Moved::Refund))
    }

    pub fn redeemed(&self) -> i64 {
        self.counts_at(i64::MAX).0
    }

    pub fn spent(&self) -> i64 {
        self.journal.iter().map(Booking::units_spent).sum()
    }

    /// The most units that were used or refunded at any moment up to `time`.
    pub fn most_spent_by(&self, time: Timestamp) -> i64 {
        let so_far = self.journal.iter().filter(|booking| booking.at <= time);
        let running = so_far.scan(0, |spent, booking| {
            *spent += booking.units_spent();
            Some(*spent)
        });
        running.max().unwrap_or(0)
    }
}

/// One request for a payment, a refund, an undo or a new code.
#[derive(Clone, Debug)]
pub struct Request {
    pub change: Change,
    pub sent: Timestamp,
    pub answered: Timestamp,
    pub heard: Heard,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    Pay { reference: String, amount: Option<i64> },
    Refund { reference: String, quantity: Option<i64> },
    Undo { version: i64 },
    ReplaceCode,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Heard {
    Done,
    Refused,
    /// `busy` or `not_confirmed_yet`.
    NotNow,
    /// No answer, or `outcome_unknown`.
    Nothing,
}

impl Heard {
    pub fn by(answer: Option<&Answer>) -> Self {
        match answer.map(Answer::kind) {
            Some("accepted") => Self::Done,
            Some("busy" | "not_confirmed_yet") => Self::NotNow,
            Some("outcome_unknown") | None => Self::Nothing,
            Some(_) => Self::Refused,
        }
    }
}

impl Request {
    pub fn may_be_done(&self) -> bool {
        matches!(self.heard, Heard::Done | Heard::Nothing)
    }
}

/// Entries of the journal, added up. The campaign has one currency.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Total {
    pub count: i64,
    pub quantity: i64,
    pub amount: i64,
}

/// What the api says of one voucher at the end: its `stats`, and its journal's totals.
#[derive(Clone, Debug, Default)]
pub struct Figures {
    pub redeemed: i64,
    pub revenue: i64,
    pub refunded_value: i64,
    pub unredeemed_value: i64,
    pub totals: BTreeMap<Moved, Total>,
}

impl History {
    pub fn requests_of(&self, order: &str) -> &[Request] {
        self.requests.get(order).map_or(&[], Vec::as_slice)
    }

    pub(super) async fn read_figures(&mut self, api: &Api) {
        let read = async |path: &str| api.get(path).by_admin().patiently().await.expect(200).body;
        let number = |value: &Value| value.as_i64().unwrap_or(0);
        for voucher in self.vouchers.keys() {
            let stats = read(&format!("/v1/vouchers/{voucher}/stats")).await;
            let figures = Figures {
                redeemed: number(&stats["redeemed"]),
                revenue: number(&stats["revenue"]["CNY"]),
                refunded_value: number(&stats["refunded_value"]["CNY"]),
                unredeemed_value: number(&stats["unredeemed_value"]["CNY"]),
                totals: BTreeMap::new(),
            };
            self.figures.insert(voucher.clone(), figures);
        }
        for row in read("/v1/journal/totals?by=voucher").await["items"].as_array().unwrap() {
            let figures = self.figures.get_mut(row["voucher_id"].as_str().unwrap()).unwrap();
            let kind = Moved::named(row["type"].as_str().unwrap());
            let total = figures.totals.entry(kind).or_default();
            total.count += number(&row["count"]);
            total.quantity += number(&row["quantity"]);
            total.amount += number(&row["amount"]["amount"]);
        }
    }
}
