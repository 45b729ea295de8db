//! Carries out one fault. Each strikes, is timed while its victim is still down where that can be, and
//! is healed.

mod kafka;
mod postgres;
mod redis;
mod roles;
mod shop;

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use jiff::Timestamp;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio::time::sleep;

use crate::cluster::Cluster;
use crate::crowd::Crowd;
use crate::fault::Fault::{self, *};
use crate::probe::Recovery;

pub struct Strike<'a> {
    pub crowd: &'a Crowd<'a>,
    cluster: &'a Cluster,
    random: StdRng,
    /// Which of a role's two processes is hit: 0 or 1.
    side: usize,
    /// How long a victim stays down, where the fault does not decide that.
    linger: Duration,
    is_alone: bool,
}

impl<'a> Strike<'a> {
    pub fn new(crowd: &'a Crowd<'a>, choices: u64, is_alone: bool) -> Self {
        let mut random = StdRng::seed_from_u64(choices);
        let side = random.random_range(0..2);
        let linger = Duration::from_millis(random.random_range(500..2_500));
        Self { crowd, cluster: crowd.cluster, random, side, linger, is_alone }
    }

    pub async fn inject(mut self, fault: Fault) -> Recovery {
        let recovery = match fault {
            Kill(role) => self.end_role(role, false).await,
            Terminate(role) => self.end_role(role, true).await,
            Freeze(role) => self.freeze_role(role).await,
            SkewClock(role) => self.skew_clock(role).await,
            FreezeWithQuotaLocked => self.freeze_with_quota_locked().await,
            CutAtCommit(role) => self.spoil_commit(role, false).await,
            SilenceAtCommit(role) => self.spoil_commit(role, true).await,
            KillRedis => self.kill_redis().await,
            FreezeRedis => self.freeze_redis().await,
            FlushRedis => self.flush_redis().await,
            FillRedis => self.fill_redis().await,
            FailOverToStaleRedis => self.fail_over_to_stale_redis().await,
            FailOverFromFrozenRedis => self.fail_over_from_frozen_redis().await,
            CrashPostgres => self.restart_postgres(false).await,
            RestartPostgres => self.restart_postgres(true).await,
            FreezePostgres => self.freeze_postgres().await,
            FillDisk => self.fill_disk().await,
            KillStandby => self.kill_standby().await,
            PromoteAfterCrash => self.promote_after_crash().await,
            PromoteAfterFreeze => self.promote_after_freeze().await,
            InterruptCommits(how) => self.interrupt_commits(how).await,
            KillBroker => self.kill_broker().await,
            DeleteTopic => self.delete_topic().await,
            HangUp => self.hang_up().await,
            EndpointDown => self.take_endpoint_down().await,
            Halt => self.halt().await,
        };
        if self.is_alone {
            // The next fault's time should be its own.
            self.probe(Instant::now()).await;
        }
        recovery
    }

    async fn probe(&self, since: Instant) -> Recovery {
        self.crowd.probe(self.side, since, self.is_alone).await
    }

    /// Probes, and lets the crowd buy for a while, with Redis or Kafka down since `struck`.
    async fn during_outage(&self, struck: Instant) -> Recovery {
        let from = Timestamp::now();
        let recovery = self.probe(struck).await;
        sleep(self.linger.max(Duration::from_secs(2))).await;
        self.crowd.history.borrow_mut().redis_or_kafka_down.push(from..Timestamp::now());
        recovery
    }

    async fn hang_up(&self) -> Recovery {
        let hang_up = |number: u64| {
            let patience = Duration::from_millis(number / 4);
            self.crowd.hang_up(self.side, patience, number.is_multiple_of(2))
        };
        join_all((0..40).map(hang_up)).await;
        self.probe(Instant::now()).await
    }
}
