//! What Postgres holds and what Kafka gave, read with no help from the product.

use std::collections::HashMap;

use jiff::Timestamp;
use serde_json::Value;
use tokio_postgres::Row;

use super::{Booking, History, Way, Wish, Word, fingerprint};
use crate::support::{Event, Shop, Topic};

const VOUCHERS: &str = "SELECT v.id, v.total, v.terms, q.cancelled_at FROM vouchers v JOIN quota q ON q.voucher_id = v.id";
const ORDERS: &str = "
    SELECT o.id::text AS order_id, o.*, r.replaces::text, c.code
    FROM order_states o
    JOIN reservations r ON r.order_id = o.id
    LEFT JOIN codes c ON c.order_id = o.id
    ORDER BY o.seq";
const HISTORIES: &str = "SELECT order_id::text AS id, * FROM order_history ORDER BY version, note";
const REPLACED_CODES: &str = "SELECT order_id::text AS id, code FROM replaced_codes";
/// What can happen to an order, in any sequence, between its payment and its end.
const CHANGES_IN_USE: [&str; 4] =
    ["redeemed", "redemption_undone", "partly_refunded", "code_replaced"];

#[derive(Clone, Debug, Default)]
pub struct Voucher {
    pub total: i64,
    pub max_rebuys: usize,
    /// Of one unit. The campaign never changes it.
    pub price: Option<i64>,
    pub stores: Option<Vec<String>>,
    pub is_one_per_person: bool,
    pub cancelled_at: Option<Timestamp>,
}

impl Voucher {
    pub fn is_good_in(&self, store: Option<&String>) -> bool {
        self.stores.as_ref().is_none_or(|stores| store.is_some_and(|it| stores.contains(it)))
    }
}

#[derive(Clone, Debug)]
pub struct Order {
    pub id: String,
    pub voucher: String,
    pub user: String,
    pub wish: Wish,
    pub pay_by: Option<Timestamp>,
    pub code: Option<String>,
    pub replaced_codes: Vec<String>,
    /// Oldest first.
    pub journal: Vec<Booking>,
    /// The types of those entries of its history that made no version.
    pub notes: Vec<String>,
    /// Each change that it has had, named as in its history, and when. The first is version 1.
    pub life: Vec<(String, Timestamp)>,
}

#[derive(Clone, Debug)]
pub struct Delivery {
    pub event_id: String,
    pub key: String,
    /// The last word of the type.
    pub change: String,
    pub version: usize,
    /// The [`fingerprint`] of its type and value.
    pub content: u64,
    /// What it says of an order, if it is an order's.
    pub word: Option<Word>,
}

pub fn is_dead(status: &str) -> bool {
    ["cancelled", "expired", "refunded"].contains(&status)
}

impl Order {
    pub fn reached(&self, change: &str) -> Option<Timestamp> {
        self.life.iter().find(|step| step.0 == change).map(|step| step.1)
    }

    pub fn died(&self) -> Option<Timestamp> {
        self.life.iter().find(|step| is_dead(&step.0)).map(|step| step.1)
    }

    /// Its statuses come from its own row, and only its other changes from its history.
    fn from_rows(row: &Row, history: &[Row], replaced_codes: &[Row]) -> Self {
        let (status, time) =
            (row.get::<_, &str>("status"), |column| row.get::<_, Option<Timestamp>>(column));
        let step =
            |change: &str, column| Vec::from_iter(time(column).map(|at| (change.into(), at)));
        let changes = |types: &[&str]| -> Vec<(String, Timestamp)> {
            let rows = history.iter().filter(|it| types.contains(&it.get("type")));
            rows.map(|it| (it.get("type"), it.get("at"))).collect()
        };
        let life = [
            step("reserved", "created_at"),
            step("confirmed", "confirmed_at"),
            changes(&["updated"]),
            step("paid", "paid_at"),
            changes(&CHANGES_IN_USE),
            if is_dead(status) { step(status, "updated_at") } else { Vec::new() },
        ];
        let journal = history.iter().filter(|it| it.get::<_, Option<&str>>("movement").is_some());
        let notes = history.iter().filter(|it| it.get::<_, i32>("note") > 0);
        Self {
            id: row.get("order_id"),
            voucher: row.get("voucher_id"),
            user: row.get("user_id"),
            wish: Wish {
                quantity: row.get::<_, i32>("quantity").into(),
                replaces: row.get("replaces"),
                is_grant: row.get::<_, &str>("source") == "grant",
            },
            pay_by: time("pay_by"),
            code: row.get("code"),
            replaced_codes: replaced_codes.iter().map(|it| it.get("code")).collect(),
            journal: journal.map(Booking::from_row).collect(),
            notes: notes.map(|it| it.get("type")).collect(),
            life: life.concat(),
        }
    }
}

pub async fn deliveries(topic: &Topic) -> Vec<Delivery> {
    let delivery = |event: Event| {
        let body = event.json();
        Delivery {
            event_id: event.header("ce_id").into(),
            change: event.kind().rsplit('.').next().unwrap().into(),
            version: body["version"].as_u64().unwrap() as usize,
            content: fingerprint(event.header("ce_type"), &body),
            word: event.kind().starts_with("order.").then(|| Word::of(Way::Event, &body)),
            key: event.key,
        }
    };
    let events = topic.read().await;
    tokio::task::spawn_blocking(move || events.into_iter().map(delivery).collect()).await.unwrap()
}

impl History {
    pub async fn read_stores(&mut self, shop: &Shop) {
        for row in shop.query(VOUCHERS).await {
            let terms: Value = row.get("terms");
            let voucher = Voucher {
                total: row.get("total"),
                max_rebuys: terms["max_rebuys"].as_u64().unwrap() as usize,
                price: terms["price"]["amount"].as_i64(),
                stores: serde_json::from_value(terms["stores"].clone()).unwrap(),
                is_one_per_person: terms["one_per"][0].is_string(),
                cancelled_at: row.get("cancelled_at"),
            };
            self.vouchers.insert(row.get("id"), voucher);
        }
        let grouped =
            shop.query("SELECT voucher_id, group_id FROM quota WHERE group_id IS NOT NULL").await;
        self.groups = grouped.iter().map(|row| (row.get(0), row.get(1))).collect();
        let by_order = async |query: &str| {
            let mut rows: HashMap<String, Vec<Row>> = HashMap::new();
            for row in shop.query(query).await {
                rows.entry(row.get("id")).or_default().push(row);
            }
            rows
        };
        let mut others = [by_order(HISTORIES).await, by_order(REPLACED_CODES).await];
        for row in shop.query(ORDERS).await {
            let id: &str = row.get("order_id");
            let [history, codes] = others.each_mut().map(|it| it.remove(id).unwrap_or_default());
            self.orders.push(Order::from_rows(&row, &history, &codes));
        }
        self.read_figures(&shop.api()).await;
        self.order_events.extend(deliveries(&shop.topic("orders.v1")).await);
        self.voucher_events = deliveries(&shop.topic("vouchers.v1")).await;
        self.read_lines(shop).await;
    }
}
