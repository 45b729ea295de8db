//! Everything that the checker judges: what buyers were told, what Postgres holds, and what Kafka gave.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;
use serde_json::Value;

use crate::support::{Answer, Event, Shop, Topic};

#[derive(Clone, Debug, PartialEq)]
pub enum Told {
    Won(String),
    AlreadyOrdered(String),
    SoldOut,
    Busy,
    /// No answer, or `outcome_unknown`.
    Nothing,
    /// The buyer did not wait for the answer.
    HungUp,
    Unexpected(String),
}

impl Told {
    pub fn by(answer: reqwest::Result<Answer>) -> Self {
        let Ok(answer) = answer else { return Self::Nothing };
        match answer.kind() {
            "accepted" => Self::Won(answer.field("id")),
            "already_ordered" => Self::AlreadyOrdered(answer.field("order_id")),
            "sold_out" => Self::SoldOut,
            "busy" => Self::Busy,
            "outcome_unknown" => Self::Nothing,
            _ => Self::Unexpected(answer.text),
        }
    }

    pub fn order(&self) -> Option<&str> {
        match self {
            Self::Won(id) | Self::AlreadyOrdered(id) => Some(id),
            _ => None,
        }
    }
}

#[derive(Clone, Debug)]
pub struct Click {
    pub voucher: String,
    pub user: String,
    pub sent: Timestamp,
    pub answered: Timestamp,
    pub told: Told,
}

/// The ways to hear of an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Way {
    Answer,
    Repeat,
    Read,
    List,
    /// The answer to a payment, cancel or refund that went through.
    Step,
    /// A refusal of one, such as `order_cancelled`.
    Refusal,
    Event,
}

/// Someone heard that a buyer has an order, and that it has reached a status.
#[derive(Clone, Debug)]
pub struct Word {
    pub way: Way,
    pub order: String,
    pub voucher: String,
    pub user: String,
    pub status: String,
    /// Events are read afterwards, so they have none.
    pub heard: Option<Timestamp>,
}

impl Word {
    /// `order` is in the shape that REST and the events share.
    pub fn of(way: Way, order: &Value) -> Self {
        let [order, voucher, user, status] = ["id", "voucher_id", "user_id", "status"]
            .map(|field| order[field].as_str().unwrap().to_owned());
        Self { way, order, voucher, user, status, heard: (way != Way::Event).then(Timestamp::now) }
    }
}

pub struct Promotion {
    pub asked: Timestamp,
    pub done: Timestamp,
    pub old_primary_hangs: bool,
    pub is_alone: bool,
}

#[derive(Clone, Debug)]
pub struct Order {
    pub id: String,
    pub voucher: String,
    pub user: String,
    /// Each status that it has had, and since when. The first is version 1.
    pub life: Vec<(String, Timestamp)>,
}

#[derive(Clone, Debug)]
pub struct Delivery {
    pub event_id: String,
    pub key: String,
    /// The last word of the type.
    pub change: String,
    pub version: usize,
    /// What it says of an order, unless it is a voucher's.
    pub word: Option<Word>,
}

#[derive(Default)]
pub struct History {
    /// In the order of their answers.
    pub clicks: Vec<Click>,
    /// What reads, lists, payments, cancels and refunds were answered.
    pub words: Vec<Word>,
    /// Answers to those that no fault excuses, such as a 404 for an order that was won.
    pub wrong_answers: Vec<String>,
    pub redis_or_kafka_down: Vec<Range<Timestamp>>,
    /// When Postgres could not commit.
    pub postgres_down: Vec<Range<Timestamp>>,
    /// When a fault had Postgres or an api.
    pub buyers_hindered: Vec<Range<Timestamp>>,
    pub promotions: Vec<Promotion>,
    pub broker_returns: Vec<Timestamp>,
    /// When the changes were made that a deleted topic may have taken before anyone read them.
    pub unread_at_deletion: Vec<Range<Timestamp>>,
    pub totals: BTreeMap<String, i64>,
    pub orders: Vec<Order>,
    pub order_events: Vec<Delivery>,
    pub voucher_events: Vec<Delivery>,
}

pub async fn deliveries(topic: &Topic) -> Vec<Delivery> {
    let delivery = |event: Event| {
        let body = event.json();
        Delivery {
            event_id: event.header("ce_id").into(),
            change: event.kind().rsplit('.').next().unwrap().into(),
            version: body["version"].as_u64().unwrap() as usize,
            word: event.kind().starts_with("order.").then(|| Word::of(Way::Event, &body)),
            key: event.key,
        }
    };
    let events = topic.read().await;
    tokio::task::spawn_blocking(move || events.into_iter().map(delivery).collect()).await.unwrap()
}

impl History {
    /// Everything that anyone heard of any order, in whatever way.
    pub fn all_words(&self) -> Vec<Word> {
        let of_click = |click: &Click| {
            Some(Word {
                way: if matches!(click.told, Told::Won(_)) { Way::Answer } else { Way::Repeat },
                order: click.told.order()?.into(),
                voucher: click.voucher.clone(),
                user: click.user.clone(),
                status: "reserved".into(),
                heard: Some(click.answered),
            })
        };
        let events = self.order_events.iter().filter_map(|event| event.word.clone());
        self.clicks.iter().filter_map(of_click).chain(self.words.clone()).chain(events).collect()
    }

    pub async fn read_stores(&mut self, shop: &Shop) {
        let totals = shop.query("SELECT id, total FROM vouchers").await;
        self.totals = totals.iter().map(|row| (row.get(0), row.get(1))).collect();
        for row in shop.query("SELECT id::text AS order_id, * FROM order_details").await {
            let steps =
                [("reserved", "created_at"), ("confirmed", "confirmed_at"), ("paid", "paid_at")];
            let mut life: Vec<(String, Timestamp)> = steps
                .into_iter()
                .filter_map(|(status, column)| {
                    Some((status.into(), row.get::<_, Option<_>>(column)?))
                })
                .collect();
            if life.iter().all(|(status, _)| status != row.get::<_, &str>("status")) {
                life.push((row.get("status"), row.get("updated_at")));
            }
            let (id, voucher, user) =
                (row.get("order_id"), row.get("voucher_id"), row.get("user_id"));
            self.orders.push(Order { id, voucher, user, life });
        }
        self.order_events.extend(deliveries(&shop.topic("orders.v1")).await);
        self.voucher_events = deliveries(&shop.topic("vouchers.v1")).await;
    }
}
