//! What Postgres holds and what Kafka gave, read with no help from the product.

use std::collections::HashMap;

use jiff::Timestamp;
use tokio_postgres::Row;

use super::{History, Way, Wish, Word};
use crate::support::{Event, Shop, Topic};

const ORDERS: &str = "
    SELECT o.id::text AS order_id, o.*, r.replaces::text, c.code,
           ARRAY(SELECT at FROM order_history h
                 WHERE h.order_id = o.id AND type = 'updated' ORDER BY h.version) AS extensions
    FROM order_states o
    JOIN reservations r ON r.order_id = o.id
    LEFT JOIN codes c ON c.order_id = o.id
    ORDER BY o.seq";
const REDEMPTIONS: &str = "
    SELECT order_id::text, reference, quantity::bigint, at
    FROM order_history WHERE movement = 'redemption' ORDER BY version";

#[derive(Clone, Debug, Default)]
pub struct Voucher {
    pub total: i64,
    pub max_rebuys: usize,
    /// Of one unit. The campaign never changes it.
    pub price: Option<i64>,
}

#[derive(Clone, Debug)]
pub struct Order {
    pub id: String,
    pub voucher: String,
    pub user: String,
    pub wish: Wish,
    pub pay_by: Option<Timestamp>,
    pub code: Option<String>,
    pub redemptions: Vec<Redemption>,
    /// Each change that it has had, named as its event is, and when. The first is version 1.
    pub life: Vec<(String, Timestamp)>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Redemption {
    pub reference: String,
    pub quantity: i64,
    pub at: Timestamp,
}

#[derive(Clone, Debug)]
pub struct Delivery {
    pub event_id: String,
    pub key: String,
    /// The last word of the type.
    pub change: String,
    pub version: usize,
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

    pub fn redeemed(&self) -> i64 {
        self.redemptions.iter().map(|redemption| redemption.quantity).sum()
    }

    fn from_row(row: &Row, redemptions: Vec<Redemption>) -> Self {
        let (status, time) =
            (row.get::<_, &str>("status"), |column| row.get::<_, Option<_>>(column));
        let steps: [(&str, Vec<Timestamp>); 6] = [
            ("reserved", Vec::from_iter(time("created_at"))),
            ("confirmed", Vec::from_iter(time("confirmed_at"))),
            ("updated", row.get("extensions")),
            ("paid", Vec::from_iter(time("paid_at"))),
            ("redeemed", redemptions.iter().map(|redemption| redemption.at).collect()),
            (status, Vec::from_iter(time("updated_at").filter(|_| is_dead(status)))),
        ];
        let life = steps
            .into_iter()
            .flat_map(|(change, times)| times.into_iter().map(move |at| (change.to_owned(), at)));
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
            life: life.collect(),
            redemptions,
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
            word: event.kind().starts_with("order.").then(|| Word::of(Way::Event, &body)),
            key: event.key,
        }
    };
    let events = topic.read().await;
    tokio::task::spawn_blocking(move || events.into_iter().map(delivery).collect()).await.unwrap()
}

impl History {
    pub async fn read_stores(&mut self, shop: &Shop) {
        let vouchers = "SELECT id, total, (terms ->> 'max_rebuys')::integer, (terms #>> '{price, amount}')::bigint FROM vouchers";
        for row in shop.query(vouchers).await {
            let max_rebuys = row.get::<_, i32>(2) as usize;
            let voucher = Voucher { total: row.get(1), max_rebuys, price: row.get(3) };
            self.vouchers.insert(row.get(0), voucher);
        }
        let mut redemptions: HashMap<String, Vec<_>> = HashMap::new();
        for row in shop.query(REDEMPTIONS).await {
            let one = Redemption { reference: row.get(1), quantity: row.get(2), at: row.get(3) };
            redemptions.entry(row.get(0)).or_default().push(one);
        }
        for row in shop.query(ORDERS).await {
            let own = redemptions.remove(row.get::<_, &str>("order_id")).unwrap_or_default();
            self.orders.push(Order::from_row(&row, own));
        }
        self.order_events.extend(deliveries(&shop.topic("orders.v1")).await);
        self.voucher_events = deliveries(&shop.topic("vouchers.v1")).await;
        self.read_lines(shop).await;
    }
}
