//! Whether each role has a process that is ready, and keeps up with its work.

use std::time::{Duration, Instant};

use seckill_domain::deadlines;
use seckill_ledger::{BacklogCount, Ledger};

use crate::Faults;

/// Each role, and what goes wrong without it.
const ROLES: [(&str, &str); 4] = [
    ("api", "nothing is sold"),
    ("relay", "no event is published and no order confirmed"),
    ("consumer", "no order is confirmed"),
    ("reconciler", "no order expires and no line is served"),
];
const PATIENCE: Duration = deadlines::ROLL_CALL.saturating_mul(3);
const LOOK_PAUSE: Duration = Duration::from_millis(200);
/// As in the alert `SeckillOutboxStuck`.
const STUCK_SECONDS: f64 = 30.;

/// Only a sign of life from after the check's start counts, so a role that has just died is not taken
/// for a running one.
pub(crate) async fn examine(ledger: &Ledger) -> Faults {
    let (asked_at, began) = (ledger.time().await?, Instant::now());
    let mut missing = ROLES.to_vec();
    while !missing.is_empty() && began.elapsed() < PATIENCE {
        tokio::time::sleep(LOOK_PAUSE).await;
        let seen = ledger.roles_seen().await?;
        missing.retain(|(role, _)| !seen.iter().any(|(name, at)| name == role && *at > asked_at));
    }
    let absent = missing.iter().map(|(role, harm)| {
        format!("no {role} is ready, so {harm}; start one, or read its /readyz")
    });
    let mut faults: Vec<_> = absent.collect();
    let backlog = ledger.backlog(&mut BacklogCount::up_to(1)).await?;
    if backlog.oldest_seconds > STUCK_SECONDS {
        let seconds = backlog.oldest_seconds;
        faults.push(format!("events have waited for {seconds:.0} s; read the relay's /readyz"));
    }
    if backlog.parked > 0 {
        faults.push("Kafka has refused events for good; see `seckill dlq list`".into());
    }
    Ok(faults)
}
