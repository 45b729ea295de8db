//! Counts the work that Postgres and Redis do for a shop.
//!
//! Postgres's work is the rows and index entries that it has read, by its own counters. They are read for
//! one statement, for one request, or over time.

mod statement;

use std::time::{Duration, Instant};

pub use self::statement::{Statements, Work, planner_settings};
use crate::support::{Api, Shop, until};

/// Longer than the pause of any periodic task, so that each runs at least once in it.
const WINDOW: Duration = Duration::from_secs(6);
const WINDOWS: usize = 10;

/// A statement that sums up a counter over `tables` and their indexes. No tables means all.
fn reading(counter: &str, tables: &[&str]) -> String {
    format!(
        "SELECT sum({counter}(c.oid))::bigint
         FROM pg_class c LEFT JOIN pg_index ON indexrelid = c.oid, string_to_array('{}', ',') AS tables
         WHERE relnamespace = current_schema()::regnamespace AND relkind IN ('r', 'i')
           AND (tables = '{{}}' OR coalesce(indrelid, c.oid)::regclass::text = ANY (tables))",
        tables.join(",")
    )
}

/// How many rows and index entries of `tables` have been read. Postgres reports them late, by about
/// a second while a connection is in use.
pub async fn rows_read(shop: &Shop, tables: &[&str]) -> i64 {
    shop.number(&reading("pg_stat_get_tuples_returned", tables)).await
}

/// An api whose requests can be measured one by one. No other role may be running.
pub struct Requests<'a> {
    shop: &'a Shop,
    pub api: Api,
}

impl<'a> Requests<'a> {
    pub async fn start(shop: &'a Shop) -> Self {
        let url = shop.setting("SECKILL_DATABASE_URL");
        let url = format!("{url}&application_name={}", shop.namespace);
        Self { shop, api: shop.start_with("api", &[("SECKILL_DATABASE_URL", &url)]).await.api() }
    }

    /// What `request` gives, and the rows that it has had read.
    pub async fn measure<T>(&self, request: impl Future<Output = T>) -> (T, i64) {
        let before = self.rows_so_far().await;
        let answer = request.await;
        (answer, self.rows_so_far().await - before)
    }

    /// A connection reports at once when it ends, so this ends the api's.
    async fn rows_so_far(&self) -> i64 {
        let shop = self.shop;
        let end = format!(
            "SELECT coalesce(array_agg(pid) FILTER (WHERE pg_terminate_backend(pid)), '{{}}')::text, pg_stat_force_next_flush()
             FROM pg_stat_activity WHERE application_name = '{}'",
            shop.namespace
        );
        let ended: String = shop.query(&end).await[0].get(0);
        let left = format!("pg_stat_activity WHERE pid = ANY ('{ended}')");
        until("the connections have ended", async || shop.count(&left).await == 0).await;
        rows_read(shop, &[]).await
    }
}

/// How many scripts Redis has run. The shop must have a Redis of its own.
pub async fn scripts_run(shop: &Shop) -> i64 {
    let stats: String = shop.redis_command(&["INFO", "commandstats"]).await;
    let lines = stats.lines().filter(|line| line.starts_with("cmdstat_eval"));
    lines.map(|line| line.split(['=', ',']).nth(1).unwrap().parse::<i64>().unwrap()).sum()
}

/// Waits for a window of time in which `counter` rises by at most `most`.
pub async fn calms_down(what: &str, most: i64, mut counter: impl AsyncFnMut() -> i64) {
    let (began, mut rises) = (Instant::now(), Vec::new());
    let mut before = counter().await;
    for _ in 0..WINDOWS {
        tokio::time::sleep(WINDOW).await;
        let now = counter().await;
        assert!(now > 0, "no {what} were counted at all, so the counter proves nothing");
        if now - before <= most {
            return;
        }
        rises.push(now - std::mem::replace(&mut before, now));
    }
    panic!(
        "{what} in each {WINDOW:?} of {:?}: {rises:?}, and never {most} or fewer",
        began.elapsed()
    );
}
