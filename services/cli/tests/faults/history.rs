//! Everything that the checker judges: what buyers were told, what Postgres holds, and what Kafka gave.

use std::collections::BTreeMap;
use std::ops::Range;

use jiff::Timestamp;

use crate::support::{Answer, Event, Shop, Topic};

#[derive(Clone, Debug, PartialEq)]
pub enum Told {
    Won(String),
    AlreadyOrdered(String),
    SoldOut,
    Busy,
    /// No answer, or `outcome_unknown`.
    Nothing,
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
}

#[derive(Default)]
pub struct History {
    /// In the order of their answers.
    pub clicks: Vec<Click>,
    /// The order and status of each payment, cancel and refund that was answered 200.
    pub steps: Vec<(String, String)>,
    pub redis_or_kafka_down: Vec<Range<Timestamp>>,
    pub postgres_down: Vec<Range<Timestamp>>,
    /// When the changes were made that a deleted topic may have taken before anyone read them.
    pub unread_at_deletion: Vec<Range<Timestamp>>,
    pub totals: BTreeMap<String, i64>,
    pub orders: Vec<Order>,
    pub order_events: Vec<Delivery>,
    pub voucher_events: Vec<Delivery>,
}

pub async fn deliveries(topic: &Topic) -> Vec<Delivery> {
    let delivery = |event: Event| Delivery {
        event_id: event.header("ce_id").into(),
        change: event.kind().rsplit('.').next().unwrap().into(),
        version: event.json()["version"].as_u64().unwrap() as usize,
        key: event.key,
    };
    let events = topic.read().await;
    tokio::task::spawn_blocking(move || events.into_iter().map(delivery).collect()).await.unwrap()
}

impl History {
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
