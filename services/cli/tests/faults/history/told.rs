//! What callers asked for, and what they were told.

use jiff::Timestamp;
use serde_json::Value;

use crate::support::Answer;

/// Whom an account belongs to. `ann~0` and `ann~1` are both ann's.
pub fn person_of(user: &str) -> &str {
    user.split_once('~').map_or(user, |(person, _)| person)
}

/// What a purchase or a grant asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Wish {
    pub quantity: i64,
    pub replaces: Option<String>,
    pub is_grant: bool,
}

impl Wish {
    pub const ONE: Self = Self { quantity: 1, replaces: None, is_grant: false };
}

#[derive(Clone, Debug, PartialEq)]
pub enum Told {
    Won(String),
    AlreadyOrdered(String),
    /// With the buyer's order for another voucher of the group.
    LimitReached(String),
    /// `limit_reached`, because of another account of the same person.
    OtherAccount,
    Paused,
    Ended,
    SoldOut,
    NotEnoughLeft,
    /// `not_started` or `draw_pending`.
    BeforeDraw,
    Busy,
    /// No answer, or `outcome_unknown`.
    Nothing,
    /// The buyer did not wait for the answer.
    HungUp,
    Unexpected(String),
}

impl Told {
    pub fn by(answer: &Answer) -> Self {
        match answer.kind() {
            "accepted" => Self::Won(answer.field("id")),
            "already_ordered" => Self::AlreadyOrdered(answer.field("order_id")),
            "limit_reached" if answer.body["order_id"].is_null() => Self::OtherAccount,
            "paused" => Self::Paused,
            "ended" => Self::Ended,
            "limit_reached" => Self::LimitReached(answer.field("order_id")),
            "sold_out" => Self::SoldOut,
            "not_enough_left" => Self::NotEnoughLeft,
            "not_started" | "draw_pending" if answer.body["line"] == "draw" => Self::BeforeDraw,
            "busy" => Self::Busy,
            "outcome_unknown" => Self::Nothing,
            _ => Self::Unexpected(answer.text.clone()),
        }
    }

    pub fn order(&self) -> Option<&str> {
        match self {
            Self::Won(id) | Self::AlreadyOrdered(id) => Some(id),
            _ => None,
        }
    }
}

/// One request for a purchase or a grant.
#[derive(Clone, Debug)]
pub struct Click {
    pub voucher: String,
    pub user: String,
    pub wish: Wish,
    pub sent: Timestamp,
    pub answered: Timestamp,
    pub told: Told,
    /// About the order that `told` names.
    pub said: Said,
}

impl Click {
    /// If it was turned away, the fewest free units that would have made that wrong.
    pub fn refused_units(&self) -> Option<i64> {
        match self.told {
            Told::SoldOut => Some(1),
            Told::NotEnoughLeft | Told::Busy => Some(self.wish.quantity),
            _ => None,
        }
    }

    pub(super) fn word(&self) -> Option<Word> {
        let is_win = matches!(self.told, Told::Won(_));
        Some(Word {
            way: if is_win { Way::Answer } else { Way::Repeat },
            order: self.told.order()?.into(),
            voucher: self.voucher.clone(),
            user: self.user.clone(),
            // A win stands for the whole quantity, whatever its answer says.
            said: Said { quantity: is_win.then_some(self.wish.quantity), ..self.said.clone() },
            heard: Some(self.answered),
        })
    }
}

/// The ways to hear of an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Answer,
    Repeat,
    Read,
    /// A list or a search.
    List,
    History,
    /// The answer to a payment, cancel, refund or extension that went through.
    Step,
    Till,
    /// A refusal, such as `order_cancelled`.
    Refusal,
    Event,
}

/// What was said of an order. What was left unsaid is `None` or 0.
#[derive(Clone, Debug, Default)]
pub struct Said {
    /// A status that it has reached, or a change or a note that it has had.
    pub status: Option<String>,
    pub quantity: Option<i64>,
    pub total_price: Option<i64>,
    pub pay_by: Option<Timestamp>,
    /// The two counts are those of this version.
    pub version: Option<i64>,
    pub redeemed: i64,
    pub refunded: i64,
}

impl Said {
    /// `body` is an order or an `already_ordered`.
    pub fn by(body: &Value) -> Self {
        Self {
            status: body["order_status"].as_str().or(body["status"].as_str()).map(Into::into),
            quantity: body["quantity"].as_i64(),
            total_price: body["total_price"]["amount"].as_i64(),
            pay_by: body["pay_by"].as_str().map(|time| time.parse().unwrap()),
            version: body["version"].as_i64(),
            redeemed: body["redeemed"].as_i64().unwrap_or(0),
            refunded: body["refunded"].as_i64().unwrap_or(0),
        }
    }

    pub fn status(status: &str) -> Self {
        Self { status: Some(status.into()), ..Self::default() }
    }
}

/// Someone heard that a buyer has an order.
#[derive(Clone, Debug)]
pub struct Word {
    pub way: Way,
    pub order: String,
    pub voucher: String,
    pub user: String,
    pub said: Said,
    /// Events are read afterwards, so they have none.
    pub heard: Option<Timestamp>,
}

impl Word {
    /// `body` is an order in the shape that REST and the events share.
    pub fn of(way: Way, body: &Value) -> Self {
        let [order, voucher, user] =
            ["id", "voucher_id", "user_id"].map(|field| body[field].as_str().unwrap().to_owned());
        let heard = (way != Way::Event).then(Timestamp::now);
        Self { way, order, voucher, user, said: Said::by(body), heard }
    }
}

/// One request of a till, with the code of `order`.
#[derive(Clone, Debug)]
pub struct Visit {
    pub order: String,
    /// Its user id.
    pub till: String,
    pub store: Option<String>,
    pub reference: String,
    pub is_dry_run: bool,
    /// When the code that it presents was told.
    pub code_heard: Timestamp,
    pub sent: Timestamp,
    pub answered: Timestamp,
    pub told: TillTold,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Redemption {
    /// The version of the order that it made.
    pub version: i64,
    pub reference: String,
    pub quantity: i64,
    pub at: Timestamp,
    pub store: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum TillTold {
    /// `text` is the whole answer, which a repeat must hear again.
    Redeemed {
        id: String,
        redemption: Redemption,
        is_repeat: bool,
        text: String,
    },
    /// At most this many units are left.
    TooFewLeft(i64),
    Undone,
    WrongStore,
    CodeUnknown,
    VoucherCancelled,
    Halted,
    /// Any other refusal, or a dry run that would succeed.
    NotRedeemed,
    Busy,
    /// No answer, or `outcome_unknown`.
    Nothing,
}

impl TillTold {
    pub fn by(answer: &Answer) -> Self {
        let body = &answer.body;
        match answer.kind() {
            "accepted" if body["redeemed_at"].is_string() => Self::Redeemed {
                id: answer.field("id"),
                redemption: Redemption {
                    version: body["order"]["version"].as_i64().unwrap(),
                    reference: answer.field("reference"),
                    quantity: body["quantity"].as_i64().unwrap(),
                    at: answer.field("redeemed_at").parse().unwrap(),
                    store: body["store"].as_str().map(Into::into),
                },
                is_repeat: answer.status == 200,
                text: answer.text.clone(),
            },
            "redemption_undone" => Self::Undone,
            "wrong_store" => Self::WrongStore,
            "code_not_found" => Self::CodeUnknown,
            "voucher_cancelled" => Self::VoucherCancelled,
            "halted" => Self::Halted,
            "already_redeemed" => Self::TooFewLeft(0),
            "not_enough_left" => Self::TooFewLeft(body["available"].as_i64().unwrap()),
            "busy" => Self::Busy,
            "outcome_unknown" => Self::Nothing,
            _ => Self::NotRedeemed,
        }
    }

    pub fn redemption(&self) -> Option<&Redemption> {
        match self {
            Self::Redeemed { redemption, .. } => Some(redemption),
            _ => None,
        }
    }
}

/// One call that is no purchase.
#[derive(Clone, Debug)]
pub struct Errand {
    pub route: &'static str,
    pub sent: Timestamp,
    pub answered: Timestamp,
    /// It got an answer, and not a 503.
    pub is_served: bool,
}
