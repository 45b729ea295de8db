//! Runs a statement as seckill would, and measures how much it reads.

use seckill_schema::queries;
use serde_json::Value;
use tokio_postgres::{Client, SimpleQueryMessage};

use super::reading;
use crate::support::Shop;

/// A bad plan can take hours.
const LIMIT: &str = "SET LOCAL statement_timeout = '30s'";

/// What one run of a statement read.
pub struct Work {
    /// Rows and index entries, whether they were kept or not.
    pub rows: u64,
    /// Pages visited. This also shows a walk over index entries that match nothing.
    pub pages: u64,
    pub plan: String,
}

/// A connection on which every statement is prepared under its name.
pub struct Statements {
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

impl Statements {
    pub async fn new(shop: &Shop, settings: String) -> Self {
        let statements = Self { client: shop.connect().await, settings };
        for query in queries::ALL {
            statements.run(&format!("PREPARE \"{}\" AS {}", query.name, query.sql)).await;
        }
        statements
    }

    /// Has Postgres plan these calls afresh. It keeps a plan until a table is analysed or altered.
    pub async fn plan_all(&self, calls: &[(&str, &str)]) {
        self.run("DISCARD PLANS").await;
        for (name, arguments) in calls {
            self.rolled_back("", &explain("COSTS", name, arguments)).await;
        }
    }

    /// Runs `setup` and then the statement, and rolls both back.
    pub async fn measure(&self, setup: &str, name: &str, arguments: &str) -> Work {
        let count = reading("pg_stat_get_xact_tuples_returned", &[]);
        let run = explain("ANALYZE, BUFFERS, TIMING off, COSTS off, FORMAT JSON", name, arguments);
        let output = self.rolled_back(setup, &format!("{count}; {run}; {count}")).await;
        let [before, run, after] =
            [0, 1, 2].map(|at| serde_json::from_str::<Value>(&output[at]).unwrap());
        let plan = self.rolled_back(setup, &explain("COSTS off", name, arguments)).await.join("\n");
        let rows = after.as_u64().unwrap() - before.as_u64().unwrap();
        Work { rows, pages: pages(&run[0]["Plan"]), plan }
    }

    async fn rolled_back(&self, setup: &str, sql: &str) -> Vec<String> {
        self.run(&format!("BEGIN; {} {setup}; {LIMIT}; {sql}; ROLLBACK", self.settings)).await
    }

    async fn run(&self, sql: &str) -> Vec<String> {
        let messages = self.client.simple_query(sql).await;
        let messages = messages.unwrap_or_else(|error| panic!("{sql}: {error:?}"));
        let lines = messages.iter().filter_map(|message| match message {
            SimpleQueryMessage::Row(row) => row.get(0),
            _ => None,
        });
        lines.map(str::to_owned).collect()
    }
}

fn explain(options: &str, name: &str, arguments: &str) -> String {
    let arguments = if arguments.is_empty() { String::new() } else { format!("({arguments})") };
    format!("EXPLAIN ({options}) EXECUTE \"{name}\" {arguments}")
}

/// A node's count includes those below it, except for a `WITH` that writes and that nothing reads.
fn pages(node: &Value) -> u64 {
    let own = ["Shared Hit Blocks", "Shared Read Blocks"].map(|name| node[name].as_u64().unwrap());
    node["Plans"].as_array().into_iter().flatten().map(pages).fold(own.iter().sum(), u64::max)
}
