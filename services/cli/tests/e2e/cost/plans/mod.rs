//! No statement that runs periodically or for a request reads a whole table, or a whole index.

mod calls;
mod explain;
mod voucher_search;

use std::collections::BTreeSet;

use seckill_sandbox::{Postgres, Scratch};
use seckill_schema::queries;

use self::calls::{CALLS, EXEMPT};
use self::explain::{Explainer, planner_settings};
use crate::support::Shop;

const MOST_ROWS: u64 = 300;
const MOST_PAGES: u64 = 500;

/// Describes each call that reads too much after `setup`, among those of statements that are `wanted`.
async fn wasteful(explainer: &Explainer, setup: &str, wanted: impl Fn(&str) -> bool) -> String {
    let mut found = String::new();
    for (name, arguments) in CALLS.iter().filter(|(name, _)| wanted(name)) {
        let explain::Work { rows, pages, plan } = explainer.measure(setup, name, arguments).await;
        let summary = format!("{name} ({arguments}) read {rows} rows and {pages} pages");
        println!("{summary}");
        if rows > MOST_ROWS || pages > MOST_PAGES {
            found += &format!("\n{summary}:\n{plan}\n");
        }
    }
    found
}

#[test]
fn every_statement_is_explained_or_exempt() {
    let statements: BTreeSet<_> = queries::ALL.iter().map(|query| query.name).collect();
    let listed: BTreeSet<_> = CALLS.iter().map(|call| call.0).chain(EXEMPT.to_vec()).collect();
    let unmatched: Vec<_> = statements.symmetric_difference(&listed).collect();
    assert!(unmatched.is_empty(), "calls.rs and schema/src/queries.rs differ in {unmatched:?}");
}

#[tokio::test]
async fn no_statement_reads_a_whole_table() {
    let dir = Scratch::new().unwrap();
    // The test decides when the tables are analysed.
    let postgres = Postgres::start(dir.path(), &[("autovacuum_naptime", "1d")]).await.unwrap();
    let shop = Shop::on(postgres.settings()).await;
    let explainer = Explainer::new(&shop, planner_settings(&shop).await).await;
    shop.execute(include_str!("names.sql")).await;
    for (name, arguments) in CALLS {
        explainer.plan(name, arguments).await;
    }
    shop.execute("SET statement_timeout = '10min'").await;
    shop.execute(include_str!("history.sql")).await;

    // A first sale fills the tables long before they are analysed.
    let planned_when_empty = wasteful(&explainer, "", |_| true).await;
    shop.execute("ANALYZE").await;
    let analysed = wasteful(&explainer, "", |_| true).await;
    assert!(
        planned_when_empty.is_empty() && analysed.is_empty(),
        "planned on empty tables:\n{planned_when_empty}\nplanned on analysed tables:\n{analysed}"
    );

    let too_small_to_notice = format!(
        "pg_index i JOIN pg_class t ON t.oid = indrelid JOIN pg_class x ON x.oid = indexrelid
         WHERE t.reltuples >= 100000 AND indpred IS NULL AND indisunique AND x.relpages <= {MOST_PAGES}"
    );
    assert_eq!(shop.count(&too_small_to_notice).await, 0, "a walk over a key would pass");
    for (index, statement) in [
        ("orders_by_status", "orders/search_by_status"),
        ("former_orders_by_status", "orders/search_by_status"),
        ("orders_by_payment", "orders/search_by_payment"),
        ("orders_by_voucher", "orders/search_by_voucher"),
        ("entries_waiting", "line/candidates"),
        ("quota_line_due", "line/due"),
        ("orders_by_deadline", "orders/due"),
        ("outbox_parked", "outbox/parked"),
        ("quota_awake", "sale/quota/live"),
        ("quota_unchecked", "sale/stock/unsettled"),
    ] {
        let setup = format!("DROP INDEX {index}");
        let found = wasteful(&explainer, &setup, |name| name == statement).await;
        assert!(!found.is_empty(), "{statement} passes even without {index}");
    }
}
