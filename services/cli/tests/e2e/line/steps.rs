//! The calls that the tests of the line share.

use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use crate::support::{Api, Call, Shop, eventually, until};

pub const FUTURE: &str = "2101-01-01T00:00:00Z";

pub fn enter(api: &Api, voucher: &str, user: &str) -> Call {
    api.post(&format!("/v1/vouchers/{voucher}/entries")).by(user)
}

pub fn enter_for(api: &Api, voucher: &str, user: &str, quantity: u32) -> Call {
    enter(api, voucher, user).json(&json!({ "quantity": quantity }))
}

pub fn read(api: &Api, voucher: &str, user: &str) -> Call {
    api.get(&format!("/v1/vouchers/{voucher}/entries/me")).by(user)
}

pub fn leave(api: &Api, voucher: &str, user: &str) -> Call {
    api.delete(&format!("/v1/vouchers/{voucher}/entries/me")).by(user)
}

pub fn give_seed(api: &Api, voucher: &str, seed: &str) -> Call {
    api.post(&format!("/v1/vouchers/{voucher}/draw")).by_admin().json(&json!({ "seed": seed }))
}

pub fn give_signature(api: &Api, voucher: &str, signature: &str) -> Call {
    let body = json!({ "signature": signature });
    api.post(&format!("/v1/vouchers/{voucher}/draw")).by_admin().json(&body)
}

fn with(mut fields: Value, more: Value) -> Value {
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

impl Shop {
    pub async fn create_waitlist(&self, fields: Value) -> String {
        self.create_voucher_with(with(json!({ "line": "waitlist" }), fields)).await
    }

    /// A draw that takes entries until [`Shop::start_draw`].
    pub async fn create_draw(&self, fields: Value) -> String {
        self.create_voucher_with(with(json!({ "line": "draw", "starts_at": FUTURE }), fields)).await
    }

    /// Stands in for the passing of time.
    pub async fn start_draw(&self, voucher: &str) {
        self.start_draws(&[voucher]).await;
    }

    /// Gives them all the same start.
    pub async fn start_draws(&self, vouchers: &[&str]) {
        let now = "starts_at = now(), line_due_at = now(), version = version + 1";
        let ids = vouchers.join("', '");
        self.execute(&format!("UPDATE quota SET {now} WHERE voucher_id IN ('{ids}')")).await;
    }

    /// Waits until no line is owed a draw or units.
    pub async fn lines_rest(&self) {
        until("no line is due", async || self.count("quota WHERE line_due_at <= now()").await == 0)
            .await;
    }

    pub async fn draw_record(&self, voucher: &str) -> Value {
        self.api().get(&format!("/v1/vouchers/{voucher}/draw")).patiently().await.expect(200).body
    }

    /// The record, once the draw is made.
    pub async fn drawn(&self, voucher: &str) -> Value {
        let made =
            async || Some(self.draw_record(voucher).await).filter(|it| it["secret"].is_string());
        eventually("the draw is made", made).await
    }

    /// Has them all enter at once, over the running apis, and returns their entries in the order given.
    pub async fn enter_all(&self, voucher: &str, users: &[String]) -> Vec<Value> {
        let apis = self.apis();
        let calls = users.iter().zip(apis.iter().cycle()).map(async |(user, api)| {
            let answer = enter(api, voucher, user).patiently().await;
            assert_eq!(answer.kind(), "accepted", "{}", answer.text);
            answer.body
        });
        stream::iter(calls).buffered(128).collect().await
    }

    /// Has them enter one after the other, each for one unit.
    pub async fn queue(&self, voucher: &str, users: &[&str]) {
        for user in users {
            let entry = enter(&self.api(), voucher, user).await.expect(201);
            assert_eq!(entry.body["status"], "waiting");
        }
    }

    pub async fn entry(&self, voucher: &str, user: &str) -> Value {
        read(&self.api(), voucher, user).patiently().await.expect(200).body
    }

    pub async fn entry_becomes(&self, voucher: &str, user: &str, status: &str) -> Value {
        let check =
            async || Some(self.entry(voucher, user).await).filter(|it| it["status"] == status);
        eventually(&format!("the entry of {user} is {status}"), check).await
    }

    /// Waits until the user is served and the order is confirmed, and returns its id.
    pub async fn served_order(&self, voucher: &str, user: &str) -> String {
        let entry = self.entry_becomes(voucher, user, "served").await;
        let id = entry["order_id"].as_str().unwrap();
        let order = self.order_becomes(id, "confirmed").await;
        assert_eq!((&order["user_id"], &order["source"]), (&json!(user), &json!("line")));
        id.into()
    }

    /// The staff's whole list, read in pages of `limit`.
    pub async fn line(&self, voucher: &str, limit: usize) -> Vec<Value> {
        let (mut entries, mut cursor) = (Vec::new(), "0".to_owned());
        loop {
            let path = format!("/v1/vouchers/{voucher}/entries?limit={limit}&cursor={cursor}");
            let page = self.api().get(&path).by_admin().patiently().await.expect(200);
            entries.extend(page.body["items"].as_array().unwrap().clone());
            match page.body["next_cursor"].as_str() {
                Some(next) => cursor = next.into(),
                None => return entries,
            }
        }
    }

    /// The buyers who were served from the line, in the order in which they got their units.
    pub async fn served_buyers(&self, voucher: &str) -> Vec<String> {
        let sql = format!(
            "SELECT user_id FROM reservations WHERE voucher_id = '{voucher}' AND source = 'line' ORDER BY seq"
        );
        self.query(&sql).await.iter().map(|row| row.get(0)).collect()
    }
}

pub fn users_of(entries: &[Value]) -> Vec<String> {
    entries.iter().map(|entry| entry["user_id"].as_str().unwrap().into()).collect()
}
