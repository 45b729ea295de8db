//! Waiting lists and draws: what entrants asked for and heard, and what Postgres holds.

use jiff::Timestamp;
use serde_json::Value;

use super::History;
use crate::support::Shop;

/// One request to enter, to read an entry or to leave. Nobody enters again after leaving.
#[derive(Clone, Debug)]
pub struct LineCall {
    pub voucher: String,
    pub user: String,
    pub asks: Asks,
    pub sent: Timestamp,
    pub heard: Option<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Asks {
    Enter { quantity: i64 },
    Read,
    Leave,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub user: String,
    pub quantity: i64,
    pub status: String,
    pub ticket: Option<i64>,
    pub rank: Option<i64>,
    pub order: Option<String>,
    pub commitment: Option<String>,
    pub entered: Timestamp,
}

impl Entry {
    pub fn of(body: &Value) -> Self {
        let text = |name: &str| body[name].as_str().map(String::from);
        Self {
            user: text("user_id").unwrap(),
            quantity: body["quantity"].as_i64().unwrap(),
            status: text("status").unwrap(),
            ticket: body["ticket"].as_i64(),
            rank: body["rank"].as_i64(),
            order: text("order_id"),
            commitment: text("commitment"),
            entered: text("created_at").unwrap().parse().unwrap(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub draw: Option<Draw>,
    /// The tickets by their numbers, and then the others in the order in which they were let in.
    pub entries: Vec<Entry>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Draw {
    pub secret: String,
    pub seed: String,
    pub seed_source: String,
    pub tickets: i64,
    pub starts_at: Timestamp,
}

impl History {
    pub(super) async fn read_lines(&mut self, shop: &Shop) {
        let lines = "SELECT voucher_id, secret, seed, coalesce(seed_source, ''), tickets, starts_at
                     FROM quota LEFT JOIN draws USING (voucher_id) WHERE line <> 'off'";
        for row in shop.query(lines).await {
            let draw = row.get::<_, Option<String>>(1).map(|secret| Draw {
                secret,
                seed: row.get(2),
                seed_source: row.get(3),
                tickets: row.get(4),
                starts_at: row.get(5),
            });
            self.lines.insert(row.get(0), Line { draw, entries: Vec::new() });
        }
        let entries = "SELECT voucher_id, to_jsonb(e) || jsonb_build_object('commitment', commitment)
                       FROM entry_states e LEFT JOIN draws USING (voucher_id) ORDER BY ticket, place";
        for row in shop.query(entries).await {
            self.lines.get_mut(row.get::<_, &str>(0)).unwrap().entries.push(Entry::of(&row.get(1)));
        }
        self.entry_events = super::deliveries(&shop.topic("entries.v1")).await;
    }
}
