//! Who changed an order or a voucher, when, and how.
//!
//! Each change stores a history entry. A purchase and its confirmation store none, which keeps a
//! sale fast. Their entries are derived from the times on the order.

use std::{collections::BTreeMap, fmt, num::ParseIntError, str::FromStr};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use utoipa::ToSchema;

use crate::{EventKind, Order, OrderStatus, Source, UserId, Voucher};

/// Fields that the history leaves out, because they change without anyone editing them. The buyer's
/// id is left out too, so that an erased id does not stay in the history.
const UNRECORDED: [&str; 9] = [
    "id",
    "user_id",
    "version",
    "created_at",
    "updated_at",
    "server_time",
    "state",
    "available",
    "written_off",
];

/// Who makes a change.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Actor {
    Buyer(UserId),
    /// A person or a back end with one of seckill's scopes. Events name them.
    Staff(UserId),
}

impl Actor {
    pub fn user(&self) -> &UserId {
        let (Self::Buyer(user) | Self::Staff(user)) = self;
        user
    }

    pub fn staff(&self) -> Option<&UserId> {
        matches!(self, Self::Staff(_)).then(|| self.user())
    }
}

/// Where an entry stands in its history. A change has the note 0, and the notes that follow it share its version.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub version: i64,
    pub note: i32,
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.note {
            0 => write!(f, "{}", self.version),
            note => write!(f, "{}.{note}", self.version),
        }
    }
}

impl FromStr for Place {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, ParseIntError> {
        let (version, note) = text.split_once('.').unwrap_or((text, "0"));
        Ok(Self { version: version.parse()?, note: note.parse()? })
    }
}

/// One change, or a note of something that left the order as it was.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, ToSchema)]
pub struct HistoryEntry {
    /// The version that the change made. A note has the version that the order had.
    pub version: i64,
    #[serde(skip)]
    pub note: i32,
    #[schema(value_type = String, format = DateTime)]
    pub at: Timestamp,
    /// The last word of the event's type, such as `paid` or `updated`, or else `code_replaced`. A note is
    /// `payment_refused` or `code_read`.
    #[serde(rename = "type")]
    pub kind: String,
    /// The caller's user id. It is null if seckill acted by itself, or if the caller was not recorded.
    #[schema(value_type = Option<String>, required)]
    pub by: Option<UserId>,
    /// Each field that changed.
    pub changes: BTreeMap<String, FieldChange>,
}

/// A field's value before and after a change. It is null where the field was absent.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct FieldChange {
    pub from: Value,
    pub to: Value,
}

impl HistoryEntry {
    pub fn of_order(kind: EventKind, before: Option<&Order>, after: &Order) -> Self {
        Self::new(kind, after.version.into(), after.updated_at, &json!(before), &json!(after))
    }

    pub fn of_voucher(kind: EventKind, before: Option<&Voucher>, after: &Voucher) -> Self {
        Self::new(kind, after.counters.version, after.server_time, &json!(before), &json!(after))
    }

    pub(crate) fn note(kind: &str, version: i32, note: i32, at: Timestamp) -> Self {
        let changes = BTreeMap::new();
        Self { version: version.into(), note, at, kind: kind.into(), by: None, changes }
    }

    pub fn place(&self) -> Place {
        Place { version: self.version, note: self.note }
    }

    /// Adds a value that came with the change but is not stored on the order, such as a reason.
    pub fn noting(mut self, name: &str, value: &str) -> Self {
        self.changes.insert(name.into(), FieldChange { from: Value::Null, to: value.into() });
        self
    }

    fn new(kind: EventKind, version: i64, at: Timestamp, before: &Value, after: &Value) -> Self {
        let names =
            [before, after].into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
        let changed = names
            .filter(|name| !UNRECORDED.contains(&name.as_str()) && before[name] != after[name]);
        let change = |name: &String| {
            (name.clone(), FieldChange { from: before[name].clone(), to: after[name].clone() })
        };
        let changes = changed.map(change).collect();
        Self { version, note: 0, at, kind: kind.short_name().into(), by: None, changes }
    }

    fn of_status(version: i64, at: Timestamp, from: Option<OrderStatus>, to: OrderStatus) -> Self {
        let states = [json!({ "status": from }), json!({ "status": to })];
        Self::new(EventKind::of_status(to), version, at, &states[0], &states[1])
    }
}

/// The entries of an order's purchase and confirmation.
pub fn implied_by_order(order: &Order) -> Vec<HistoryEntry> {
    use OrderStatus::{Confirmed, Reserved};
    let by = (order.source == Source::Purchase).then(|| order.user_id.clone());
    let bought =
        HistoryEntry { by, ..HistoryEntry::of_status(1, order.created_at, None, Reserved) };
    let confirmed =
        order.confirmed_at.map(|at| HistoryEntry::of_status(2, at, Some(Reserved), Confirmed));
    [bought].into_iter().chain(confirmed).collect()
}
