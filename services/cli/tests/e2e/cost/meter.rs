//! Counts the work that Postgres and Redis do for a shop.

use std::time::{Duration, Instant};

use crate::support::Shop;

/// Longer than the pause of any periodic task, so that each runs at least once in it.
const WINDOW: Duration = Duration::from_secs(6);
const WINDOWS: usize = 10;

/// How many rows and index entries of `tables` have been read. Postgres reports them late, by about
/// a second while a connection is in use.
pub async fn rows_read(shop: &Shop, tables: &[&str]) -> i64 {
    let own = format!("schemaname = current_schema AND relname IN ('{}')", tables.join("', '"));
    let sql = format!(
        "SELECT ((SELECT sum(seq_tup_read) FROM pg_stat_user_tables WHERE {own})
               + (SELECT sum(idx_tup_read) FROM pg_stat_user_indexes WHERE {own}))::bigint"
    );
    shop.number(&sql).await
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
