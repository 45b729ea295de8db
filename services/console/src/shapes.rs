//! The parts of the api's answers that the pages read, where `seckill_domain::published` has no shape.
//!
//! Kinds and states stay text, so that one which a newer api adds does not break a page.

use std::collections::BTreeMap;

use jiff::{Timestamp, civil::Date};
use seckill_domain::{
    Currency, OrderId, Price, UserId, VoucherId,
    history::FieldChange,
    published::{Entry, Order},
};
use serde::Deserialize;

#[derive(Clone, Deserialize)]
pub(crate) struct Me {
    pub user_id: String,
    pub powers: Vec<String>,
    pub store: Option<String>,
}

#[derive(Clone, Deserialize)]
pub(crate) struct Halt {
    pub halted: bool,
    pub reason: Option<String>,
    pub since: Option<Timestamp>,
    pub tills: bool,
    pub by: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Stats {
    pub orders: BTreeMap<String, i64>,
    pub units: BTreeMap<String, i64>,
    pub redeemed: i64,
    pub revenue: BTreeMap<String, i128>,
    pub refunded_value: BTreeMap<String, i128>,
    pub sales: Vec<SalesPoint>,
    pub sold_out_at: Option<Timestamp>,
    pub waiting: i64,
}

#[derive(Deserialize)]
pub(crate) struct SalesPoint {
    pub at: Timestamp,
    pub orders: i64,
}

#[derive(Deserialize)]
pub(crate) struct HistoryEntry {
    pub at: Timestamp,
    #[serde(rename = "type")]
    pub kind: String,
    pub by: Option<String>,
    pub changes: BTreeMap<String, FieldChange>,
}

#[derive(Deserialize)]
pub(crate) struct JournalEntry {
    pub at: Timestamp,
    #[serde(rename = "type")]
    pub kind: String,
    pub order_id: OrderId,
    pub voucher_id: VoucherId,
    pub quantity: i64,
    pub amount: Option<Price>,
    pub reference: Option<String>,
    pub store: Option<String>,
    pub by: Option<String>,
    pub redemption_id: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Total {
    pub day: Option<Date>,
    pub store: Option<String>,
    pub voucher_id: Option<VoucherId>,
    #[serde(rename = "type")]
    pub kind: String,
    pub count: i64,
    pub quantity: i64,
    pub amount: Option<Sum>,
}

#[derive(Clone, Copy, Deserialize)]
pub(crate) struct Sum {
    pub amount: i128,
    pub currency: Currency,
}

#[derive(Deserialize)]
pub(crate) struct UserRecord {
    pub orders: Vec<Order>,
    pub entries: Vec<Entry>,
    pub journal: Vec<JournalEntry>,
    pub block: Option<Block>,
}

#[derive(Deserialize)]
pub(crate) struct Block {
    pub user_id: UserId,
    pub until: Option<Timestamp>,
    pub reason: Option<String>,
    pub stops: Option<String>,
    pub created_at: Timestamp,
}

#[derive(Deserialize)]
pub(crate) struct Redemption {
    /// A dry run has these two only if its reference has been stored before.
    pub id: Option<String>,
    pub redeemed_at: Option<Timestamp>,
    pub reference: String,
    pub quantity: i32,
    pub voucher: Named,
    pub order: Order,
}

#[derive(Deserialize)]
pub(crate) struct Named {
    pub name: String,
}

#[derive(Deserialize)]
pub(crate) struct Till {
    pub id: String,
    pub name: String,
    pub store: String,
    pub created_at: Timestamp,
    pub paired_at: Option<Timestamp>,
    pub last_used_at: Option<Timestamp>,
    pub revoked_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(crate) struct Webhook {
    pub id: String,
    pub url: String,
    pub types: Option<Vec<String>>,
    pub state: String,
    pub lag_seconds: i64,
    pub backlog: i64,
    pub retrying: i64,
    pub given_up: i64,
    pub missed: i64,
    pub last_success_at: Option<Timestamp>,
    pub last_error: Option<String>,
    pub last_error_at: Option<Timestamp>,
}

#[derive(Deserialize)]
pub(crate) struct FailedDelivery {
    pub id: String,
    #[serde(rename = "type")]
    pub kind: String,
    pub attempts: i64,
    pub failed_at: Timestamp,
    pub last_error: String,
    pub next_attempt_at: Option<Timestamp>,
}
