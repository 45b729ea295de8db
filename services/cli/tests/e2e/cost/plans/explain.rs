//! Runs a statement as seckill would, and measures how much it reads.

use seckill_schema::queries;
use serde_json::Value;
use tokio_postgres::{Client, SimpleQueryMessage};

use crate::support::Shop;

/// What one run of a statement read.
pub struct Work {
    /// Rows taken from tables, whether they were kept or not.
    pub rows: u64,
    /// Pages visited. This also shows a walk over index entries that match nothing.
    pub pages: u64,
    pub plan: String,
}

/// A connection on which every statement is prepared under its name.
pub struct Explainer {
    client: Client,
    settings: String,
}

/// The planner's settings in a transaction of the shop's api, as `SET LOCAL` statements. They are
/// taken from the running product, so that they cannot drift from it.
pub async fn planner_settings(shop: &Shop) -> String {
    shop.execute(
        "CREATE TABLE seen (name text, setting text);
         CREATE FUNCTION note_settings() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
             INSERT INTO seen SELECT name, setting FROM pg_settings
             WHERE source = 'session' AND category LIKE 'Query Tuning%';
             RETURN NULL;
         END $$;
         CREATE TRIGGER note_settings AFTER INSERT ON vouchers EXECUTE FUNCTION note_settings()",
    )
    .await;
    let api = shop.start("api").await;
    shop.create_voucher(1).await;
    api.stop().await;
    shop.execute("DROP TRIGGER note_settings ON vouchers").await;
    let statements =
        "SELECT string_agg(format('SET LOCAL %I = %L;', name, setting), ' ') FROM seen";
    shop.query(statements).await[0].get(0)
}

impl Explainer {
    pub async fn new(shop: &Shop, settings: String) -> Self {
        let explainer = Self { client: shop.connect().await, settings };
        for query in queries::ALL {
            explainer.run(&format!("PREPARE \"{}\" AS {}", query.name, query.sql)).await;
        }
        explainer
    }

    /// Has Postgres make the statement's plan, which it keeps until a table is analysed or altered.
    pub async fn plan(&self, name: &str, arguments: &str) {
        self.explain("", "COSTS", name, arguments).await;
    }

    /// Runs `setup` and then the statement, and rolls both back.
    pub async fn measure(&self, setup: &str, name: &str, arguments: &str) -> Work {
        let options = "ANALYZE, BUFFERS, TIMING off, COSTS off, FORMAT JSON";
        let output = self.explain(setup, options, name, arguments).await;
        let root = serde_json::from_str::<Value>(&output).unwrap()[0]["Plan"].take();
        let plan = self.explain(setup, "COSTS off", name, arguments).await;
        Work { rows: rows(&root), pages: pages(&root), plan }
    }

    async fn explain(&self, setup: &str, options: &str, name: &str, arguments: &str) -> String {
        let arguments = if arguments.is_empty() { String::new() } else { format!("({arguments})") };
        let explain = format!("EXPLAIN ({options}) EXECUTE \"{name}\" {arguments}");
        self.run(&format!("BEGIN; {} {setup}; {explain}; ROLLBACK", self.settings)).await
    }

    async fn run(&self, sql: &str) -> String {
        let messages = self.client.simple_query(sql).await;
        let messages = messages.unwrap_or_else(|error| panic!("{sql}: {error:?}"));
        let lines = messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0),
            _ => None,
        });
        lines.collect::<Vec<_>>().join("\n")
    }
}

fn children(node: &Value) -> impl Iterator<Item = &Value> {
    node["Plans"].as_array().into_iter().flatten()
}

fn rows(node: &Value) -> u64 {
    let number = |name: &str| node[name].as_f64().unwrap_or(0.0);
    let each_loop = number("Actual Rows") + number("Rows Removed by Filter");
    let reads_a_table = node.get("Relation Name").is_some() && node["Node Type"] != "ModifyTable";
    let own = if reads_a_table { each_loop * number("Actual Loops") } else { 0.0 };
    own as u64 + children(node).map(rows).sum::<u64>()
}

/// A node's count includes those below it, except for a `WITH` that writes and that nothing reads.
fn pages(node: &Value) -> u64 {
    let own = ["Shared Hit Blocks", "Shared Read Blocks"].map(|name| node[name].as_u64().unwrap());
    children(node).map(pages).fold(own.iter().sum(), u64::max)
}
