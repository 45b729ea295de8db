//! Every statement and every list costs about its answer, in a large shop that has a backlog of each kind,
//! and whatever Postgres's statistics say.

mod calls;
mod routes;

use std::collections::BTreeSet;

use seckill_sandbox::{Postgres, Scratch};
use seckill_schema::queries;

use self::calls::{CALLS, EXEMPT};
use super::meter::{Statements, Work, planner_settings};
use crate::support::Shop;

const MOST_ROWS: u64 = 300;
const MOST_PAGES: u64 = 500;

/// Describes each call that reads too much after `setup`, among those of statements that are `wanted`.
async fn wasteful(statements: &Statements, setup: &str, wanted: impl Fn(&str) -> bool) -> String {
    let mut found = String::new();
    for (name, arguments) in CALLS.iter().filter(|(name, _)| wanted(name)) {
        let Work { rows, pages, plan } = statements.measure(setup, name, arguments).await;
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

/// Plans every statement after `beginning`, lets the shop grow, and measures them: with the plans from
/// then, and with new plans from the statistics of then.
async fn grown_from(postgres: &Postgres, beginning: &str) -> (Shop, Statements) {
    let shop = Shop::on(postgres.settings()).await;
    let statements = Statements::new(&shop, planner_settings(&shop).await).await;
    shop.execute("SET statement_timeout = '10min'").await;
    shop.execute(include_str!("names.sql")).await;
    shop.execute(beginning).await;
    statements.plan_all(CALLS).await;
    shop.execute(include_str!("history.sql")).await;
    shop.execute(include_str!("backlog.sql")).await;

    let old = wasteful(&statements, "", |_| true).await;
    statements.plan_all(CALLS).await;
    let new = wasteful(&statements, "", |_| true).await;
    assert!(old.is_empty() && new.is_empty(), "with old plans:\n{old}\nwith new plans:\n{new}");
    (shop, statements)
}

/// The tests decide when the tables are analysed.
async fn postgres_in(dir: &Scratch) -> Postgres {
    Postgres::start(dir.path(), &[("autovacuum_naptime", "1d")]).await.unwrap()
}

#[tokio::test]
async fn slow_reads_cost_their_answer_with_the_statistics_of_a_first_sale() {
    let dir = Scratch::new().unwrap();
    let postgres = postgres_in(&dir).await;
    let (shop, statements) = grown_from(&postgres, include_str!("first_sale.sql")).await;
    drop(statements);
    routes::cost_their_answers(&shop).await;
}

#[tokio::test]
async fn statements_cost_their_answer_with_no_statistics_and_with_fresh_ones() {
    let dir = Scratch::new().unwrap();
    let postgres = postgres_in(&dir).await;
    let (shop, statements) = grown_from(&postgres, "").await;
    shop.execute("ANALYZE").await;
    let analysed = wasteful(&statements, "", |_| true).await;
    assert!(analysed.is_empty(), "{analysed}");

    let too_small_to_notice = format!(
        "pg_index i JOIN pg_class t ON t.oid = indrelid JOIN pg_class x ON x.oid = indexrelid
         WHERE t.reltuples >= 100000 AND indpred IS NULL AND indisunique AND x.relpages <= {MOST_PAGES}"
    );
    assert_eq!(shop.count(&too_small_to_notice).await, 0, "a walk over a key would pass");
    for (index, statement) in [
        ("real_orders_by_status", "orders/search_by_status"),
        ("real_former_orders_by_status", "orders/search_by_status"),
        ("orders_of_payment", "orders/search_by_payment"),
        ("orders_by_voucher", "orders/search_by_voucher"),
        ("entries_waiting", "line/candidates"),
        ("quota_line_due", "line/due"),
        ("orders_by_deadline", "orders/due"),
        ("outbox_parked", "outbox/parked"),
        ("outbox_by_staff", "orders/erasure/rename_actor"),
        ("resting_by_end", "sale/quota/recheck"),
        ("quota_awake", "sale/quota/live"),
        ("quota_unchecked", "sale/stock/unsettled"),
    ] {
        let setup = format!("DROP INDEX {index}");
        let found = wasteful(&statements, &setup, |name| name == statement).await;
        assert!(!found.is_empty(), "{statement} passes even without {index}");
    }
}
