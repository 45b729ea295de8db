//! The deadlines that depend on each other, across roles and servers. The build fails if one of the
//! relations below stops holding. A deadline that only one module cares about stays in that module.

use std::time::Duration;

/// A unit with no live order is on sale again within this time.
pub const STRANDED_LIMIT: Duration = Duration::from_secs(10);

/// How long Redis holds a unit for a buyer who is on the way to Postgres.
pub const HOLD: Duration = Duration::from_secs(5);
/// How long Redis believes a snapshot after a sync has confirmed it.
pub const SNAPSHOT_TRUST: Duration = Duration::from_secs(5);
/// The reconciler confirms the snapshot of every voucher that is awake at least this often.
pub const SNAPSHOT_REFRESH: Duration = Duration::from_secs(3);
/// A purchase or a change that has queued this long is answered with `busy`, so that nobody waits
/// without end when Postgres is slow.
pub const WRITER_QUEUE: Duration = Duration::from_secs(3);

/// Postgres ends the transaction of a frozen api, consumer or reconciler after this.
pub const FROZEN_CLIENT: Duration = Duration::from_secs(2);
/// The same for a relay, whose transaction is idle while it waits for the barrier and for Kafka.
pub const FROZEN_RELAY: Duration = Duration::from_secs(7);
/// How long a request keeps trying for a lock.
pub const LOCK_WAIT: Duration = Duration::from_millis(2_500);
/// How long work on several vouchers waits for one voucher's lock before it goes on without that one.
pub const LOCK_TRY: Duration = Duration::from_millis(250);
/// How long a migration waits for a table's lock in one try. Other statements on that table queue
/// behind it during this time.
pub const MIGRATION_LOCK_TRY: Duration = Duration::from_millis(100);
/// How long a statement that a buyer waits for may run.
pub const STATEMENT: Duration = Duration::from_secs(3);
/// If Postgres has not answered this long after a statement's own deadline, the server counts as
/// not responding.
pub const SILENCE: Duration = Duration::from_secs(1);

/// How long a reader waits for the synchronous standby.
pub const BARRIER_WAIT: Duration = Duration::from_secs(2);
/// How long Kafka has to acknowledge an event.
pub const DELIVERY: Duration = Duration::from_secs(4);

/// How often each api records that it is alive, and the relay and the reconciler probe their server.
pub const HEARTBEAT: Duration = Duration::from_secs(1);
/// How often the other roles record that they are ready, for `seckill check`.
pub const ROLL_CALL: Duration = Duration::from_secs(2);
/// A longer gap between two heartbeats is an outage.
pub const OUTAGE: Duration = Duration::from_secs(2);
/// After an outage, no order expires for as long as the outage lasted, up to this limit.
pub const LONGEST_GRACE: Duration = Duration::from_secs(60);
/// After a restart, a fail-over or a restore, the sale waits this long for Kafka to show whether commits
/// were lost.
pub const LOSS_CHECK: Duration = Duration::from_secs(3);
/// It waits this long if no reconciler begins that check.
pub const UNATTENDED_LOSS_CHECK: Duration = Duration::from_secs(10);

/// How often a notifier stores how far an endpoint has got, and reads its terms.
pub const WEBHOOK_SETTLEMENT: Duration = Duration::from_secs(1);
/// It starts requests only for this long after that. An edit or a deletion waits as long, and then holds.
pub const WEBHOOK_PERMIT: Duration = Duration::from_secs(2);
/// After this time with no settlement, another notifier takes the endpoint over.
pub const WEBHOOK_LEASE: Duration = Duration::from_secs(5);

const _: () = {
    const fn is_shorter(first: Duration, second: Duration) -> bool {
        first.as_millis() < second.as_millis()
    }
    assert!(is_shorter(WRITER_QUEUE, HOLD), "a buyer is decided or shed before their hold lapses");
    assert!(is_shorter(HOLD, STRANDED_LIMIT), "a dead api's hold must not strand a unit");
    assert!(is_shorter(SNAPSHOT_TRUST, STRANDED_LIMIT), "nor must a stale `sold_out`");
    assert!(is_shorter(SNAPSHOT_REFRESH, SNAPSHOT_TRUST), "an awake voucher stays shielded");
    assert!(is_shorter(FROZEN_CLIENT, LOCK_WAIT), "those who wait behind a frozen client succeed");
    assert!(is_shorter(FROZEN_CLIENT, WRITER_QUEUE), "and so do buyers");
    assert!(is_shorter(LOCK_WAIT, STATEMENT), "a wait for a lock ends as such");
    assert!(is_shorter(MIGRATION_LOCK_TRY, LOCK_TRY), "a migration makes no voucher look locked");
    assert!(
        is_shorter(BARRIER_WAIT.saturating_add(DELIVERY), FROZEN_RELAY),
        "a relay keeps its shards for as long as its events may be in flight"
    );
    assert!(is_shorter(HEARTBEAT, OUTAGE), "an api that is alive causes no grace");
    assert!(is_shorter(WEBHOOK_SETTLEMENT, WEBHOOK_PERMIT), "deliveries go on without a gap");
    assert!(is_shorter(WEBHOOK_PERMIT, WEBHOOK_LEASE), "one notifier at a time starts requests");
};
