//! The lists that take several statements, measured as a whole and compared with a plain query.

use serde_json::Value;

use crate::{cost::meter::Requests, support::Shop};

const PAGE: usize = 20;
/// A page for each status, the rows of its orders, and a few for each voucher that has work in hand.
const MOST_ROWS: i64 = 800;

struct Lists<'a> {
    shop: &'a Shop,
    requests: Requests<'a>,
}

impl Lists<'_> {
    async fn get(&self, path: &str, is_admin: bool) -> Value {
        let call = self.requests.api.get(path);
        let call = if is_admin { call.by_admin() } else { call };
        let (answer, rows) = self.requests.measure(call.patiently()).await;
        println!("{path} read {rows} rows");
        assert!((1..=MOST_ROWS).contains(&rows), "{path} read {rows} rows");
        answer.expect(200).body
    }

    /// The first two pages have the ids that `sql` selects.
    async fn expect(&self, path: &str, is_admin: bool, sql: &str) {
        let rows = self.shop.query(&format!("{sql} LIMIT 2 * {PAGE}")).await;
        let expected: Vec<Value> = rows.iter().map(|row| row.get::<_, &str>(0).into()).collect();
        let mut pages = vec![self.get(&format!("{path}&limit={PAGE}"), is_admin).await];
        if let Some(next) = pages[0]["next_cursor"].as_str() {
            pages.push(self.get(&format!("{path}&limit={PAGE}&cursor={next}"), is_admin).await);
        }
        let items = pages.iter().flat_map(|page| page["items"].as_array().unwrap());
        assert_eq!(Vec::from_iter(items.map(|item| item["id"].clone())), expected, "{path}");
    }

    async fn text(&self, expression: &str) -> String {
        self.shop.query(&format!("SELECT {expression}")).await[0].get(0)
    }

    async fn orders(&self) {
        let (backlog, overdue) = (self.text("voucher(3)").await, self.text("voucher(8)").await);
        let time = "to_json(created_at AT TIME ZONE 'UTC') #>> '{}' || 'Z'";
        let amid =
            self.text(&format!("{time} FROM reservations WHERE order_id = order_id(412000)")).await;
        for (filter, condition) in [
            (String::new(), "NOT test".to_owned()),
            ("status=reserved".into(), "NOT test AND status = 'reserved'".into()),
            (format!("created_from={amid}"), format!("NOT test AND created_at >= '{amid}'")),
            (format!("created_before={amid}"), format!("NOT test AND created_at < '{amid}'")),
            (format!("voucher_id={backlog}"), format!("voucher_id = '{backlog}'")),
            (
                format!("voucher_id={overdue}&status=reserved"),
                format!("voucher_id = '{overdue}' AND status = 'reserved'"),
            ),
            ("voucher_id=new-test".into(), "voucher_id = 'new-test'".into()),
        ] {
            for (sort, way) in [("created_at", "ASC"), ("-created_at", "DESC")] {
                let sql = format!(
                    "SELECT key::text AS id FROM plain WHERE {condition} ORDER BY created_at {way}, key {way}"
                );
                self.expect(&format!("/v1/orders?sort={sort}&{filter}"), true, &sql).await;
            }
        }
    }

    async fn vouchers(&self) {
        for state in ["", "open", "paused", "sold_out", "ended", "cancelled"] {
            for (sort, order, is_admin) in [
                ("", "id", false),
                ("sort=created_at", "created_at, id", true),
                ("sort=-created_at", "created_at DESC, id DESC", false),
            ] {
                let filter =
                    if state.is_empty() { String::new() } else { format!("state={state}") };
                let sql = format!(
                    "SELECT id FROM shown WHERE (listed OR {is_admin}) AND '{state}' IN ('', phase) ORDER BY {order}"
                );
                self.expect(&format!("/v1/vouchers?{filter}&{sort}"), is_admin, &sql).await;
            }
        }
    }
}

/// `shop` has the rows of `history.sql` and `backlog.sql`, and stale statistics.
pub async fn cost_their_answers(shop: &Shop) {
    shop.execute(
        "CREATE TEMPORARY TABLE plain AS SELECT id AS key, created_at, voucher_id, status, test FROM order_states;
         CREATE TEMPORARY TABLE shown AS
         SELECT id, created_at, listed, phase FROM vouchers, LATERAL (SELECT phase FROM voucher_phases WHERE voucher_id = id OFFSET 0) p",
    )
    .await;
    // Each round has a new api, with no page in its cache.
    for statistics in ["", "ANALYZE"] {
        shop.execute(statistics).await;
        let lists = Lists { shop, requests: Requests::start(shop).await };
        lists.orders().await;
        lists.vouchers().await;
        let small = lists.text("voucher(90001)").await;
        let figures = lists.get(&format!("/v1/vouchers/{small}/stats"), true).await;
        assert_eq!(figures["orders"]["paid"], 1);
    }
}
