//! Reads the log of a Postgres that has `log_statement = all` and `log_line_prefix = '%u '`.

use seckill_schema::queries::{CHECK_NEXT_SALES, LOSS_WAIT, SERVER_FINDINGS, SERVER_HEARTBEAT};

/// How many statements the login `api` has run, apart from those that an api runs by the clock.
pub fn statements_for_requests(log: &str) -> usize {
    let routine = [SERVER_HEARTBEAT, LOSS_WAIT, SERVER_FINDINGS, CHECK_NEXT_SALES];
    let routine = routine.map(|query| query.sql.lines().next().unwrap());
    let executed = log.lines().filter(|line| line.starts_with("api LOG:  execute"));
    executed.filter(|line| !routine.iter().any(|first| line.contains(first))).count()
}
