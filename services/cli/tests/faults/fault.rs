//! The kinds of fault, their names in the report, and what each one hits.

use std::fmt;

use crate::cluster::ROLES;
use crate::support::Interruption;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill(&'static str),
    Freeze(&'static str),
    Terminate(&'static str),
    SkewClock(&'static str),
    FreezeWithQuotaLocked,
    CutAtCommit(&'static str),
    SilenceAtCommit(&'static str),
    KillRedis,
    FreezeRedis,
    FlushRedis,
    FillRedis,
    FailOverToStaleRedis,
    FailOverFromFrozenRedis,
    CrashPostgres,
    RestartPostgres,
    FreezePostgres,
    FillDisk,
    KillStandby,
    PromoteAfterCrash,
    PromoteAfterFreeze,
    InterruptCommits(Interruption),
    KillBroker,
    DeleteTopic,
    HangUp,
    EndpointDown,
    Halt,
}
use Fault::*;

impl Fault {
    pub fn every_kind() -> Vec<Self> {
        let writers = ["api", "relay", "consumer", "notifier"];
        let interruptions = [Interruption::Cancel, Interruption::Terminate, Interruption::Restart];
        [
            &[ROLES.map(Kill), ROLES.map(Freeze), ROLES.map(Terminate)].concat()[..],
            &["api", "reconciler"].map(SkewClock),
            &[writers.map(CutAtCommit), writers.map(SilenceAtCommit)].concat(),
            &[KillRedis, FreezeRedis, FlushRedis, FillRedis],
            &[FailOverToStaleRedis, FailOverFromFrozenRedis],
            &[CrashPostgres, RestartPostgres, FreezePostgres, FillDisk, KillStandby],
            &[PromoteAfterCrash, PromoteAfterFreeze],
            &interruptions.map(InterruptCommits),
            &[FreezeWithQuotaLocked, KillBroker, DeleteTopic, HangUp, EndpointDown, Halt],
        ]
        .concat()
    }

    /// Two faults with a victim in common never run at once. So one process of each role is always left.
    pub fn victims(self) -> Vec<&'static str> {
        match self {
            Kill(role) | Freeze(role) | Terminate(role) | SkewClock(role) => vec![role],
            CutAtCommit(role) | SilenceAtCommit(role) => vec![role],
            FreezeWithQuotaLocked => vec!["api"],
            KillRedis | FreezeRedis | FlushRedis | FillRedis => vec!["redis"],
            FailOverToStaleRedis | FailOverFromFrozenRedis => vec!["redis"],
            CrashPostgres | RestartPostgres | FreezePostgres | FillDisk | KillStandby => {
                vec!["postgres"]
            }
            PromoteAfterCrash | PromoteAfterFreeze | InterruptCommits(_) => vec!["postgres"],
            KillBroker => vec!["kafka"],
            // It freezes the consumers, and asks Postgres what has yet to be published.
            DeleteTopic => vec!["kafka", "consumer", "postgres"],
            HangUp => vec!["clients"],
            EndpointDown => vec!["endpoint"],
            // Some faults of these two last until a purchase comes, and would keep the halt from being lifted.
            Halt => vec!["api", "postgres"],
        }
    }

    pub fn promotes(self) -> bool {
        matches!(self, PromoteAfterCrash | PromoteAfterFreeze | InterruptCommits(_))
    }

    /// No purchase waits for a webhook, so such a fault has no recovery to time.
    pub fn hits_only_webhooks(self) -> bool {
        self.victims().iter().all(|victim| ["notifier", "endpoint"].contains(victim))
    }

    /// Whether buyers may go unserved for a reason that is neither Redis nor Kafka.
    pub fn hinders_buyers(self) -> bool {
        self.victims().iter().any(|victim| ["api", "postgres"].contains(victim))
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kill(role) => return write!(f, "kill -9: {role}"),
            Freeze(role) => return write!(f, "SIGSTOP: {role}"),
            Terminate(role) => return write!(f, "SIGTERM: {role}"),
            SkewClock(role) => return write!(f, "Clock skewed: {role}"),
            FreezeWithQuotaLocked => "SIGSTOP: api with the quota locked",
            CutAtCommit(role) => return write!(f, "Connection cut around COMMIT: {role}"),
            SilenceAtCommit(role) => return write!(f, "Connection silenced around COMMIT: {role}"),
            KillRedis => "Redis killed, all nodes",
            FreezeRedis => "Redis frozen, all nodes",
            FlushRedis => "Redis flushed",
            FillRedis => "Redis out of memory",
            FailOverToStaleRedis => "Redis failed over to a stale replica",
            FailOverFromFrozenRedis => "Redis failed over from a frozen primary",
            CrashPostgres => "Postgres crashed",
            RestartPostgres => "Postgres restarted",
            FreezePostgres => "Postgres frozen",
            FillDisk => "Postgres's disk full",
            KillStandby => "Postgres's standby killed",
            PromoteAfterCrash => "Promotion after a crash",
            PromoteAfterFreeze => "Promotion while the primary hangs",
            InterruptCommits(how) => {
                let by = match how {
                    Interruption::Cancel => "pg_cancel_backend",
                    Interruption::Terminate => "pg_terminate_backend",
                    Interruption::Restart => "a restart",
                };
                return write!(f, "Promotion after commits were interrupted by {by}");
            }
            KillBroker => "Kafka broker killed",
            DeleteTopic => "Orders topic deleted",
            HangUp => "Clients hang up",
            EndpointDown => "The webhook's endpoint down",
            Halt => "An admin halts the shop",
        })
    }
}
