//! Faults that hit one process of a role, or its connection to Postgres.

use std::time::{Duration, Instant};

use futures_util::future::select_all;
use nix::sys::signal::Signal::{SIGCONT, SIGSTOP};
use rand::RngExt;
use tokio::time::{sleep, timeout};

use super::Strike;
use crate::clock::{self, SKEW_SECONDS};
use crate::probe::{self, Recovery};
use crate::support::{Mishap, until};

/// Other faults may keep a role from committing for a long time.
const COMMIT_COMES_WITHIN: Duration = Duration::from_secs(90);

impl Strike<'_> {
    pub(super) async fn end_role(&self, role: &str, gently: bool) -> Recovery {
        let (seat, struck) = (self.cluster.seat(role, self.side), Instant::now());
        let process = seat.vacate();
        let end = async { if gently { process.stop().await } else { process.kill() } };
        let ((), recovery) = tokio::join!(biased; end, self.probe(struck));
        seat.fill(&self.cluster.shop, &[]).await;
        recovery
    }

    pub(super) async fn freeze_role(&self, role: &str) -> Recovery {
        let seat = self.cluster.seat(role, self.side);
        seat.vacate().signal(SIGSTOP);
        let recovery = self.probe(Instant::now()).await;
        sleep(self.linger).await;
        seat.process().signal(SIGCONT);
        seat.reoccupy();
        recovery
    }

    /// Replaces a process with one whose clock is ten minutes off, and later with a sound one again.
    pub(super) async fn skew_clock(&mut self, role: &str) -> Recovery {
        // libfaketime misses `cnd_timedwait`, so librdkafka's waits last the whole skew under a clock that
        // is ahead, and spin under one that is behind. That rules out the relay and the consumer. The
        // reconciler expires orders and syncs Redis without Kafka.
        let is_ahead = role == "reconciler" || self.random.random();
        let seconds = if is_ahead { SKEW_SECONDS } else { -SKEW_SECONDS };
        let (seat, shop) = (self.cluster.seat(role, self.side), &self.cluster.shop);
        let variables = clock::variables(seconds);
        seat.vacate().kill();
        seat.fill(shop, &variables.each_ref().map(|(name, value)| (*name, value.as_str()))).await;
        clock::expect_skew(&seat.process(), seconds);
        let recovery = self.probe(Instant::now()).await;
        sleep(self.linger).await;
        clock::kill(&seat.vacate());
        seat.fill(shop, &[]).await;
        recovery
    }

    pub(super) async fn freeze_with_quota_locked(&self) -> Recovery {
        let (seat, user) = (self.cluster.seat("api", self.side), self.crowd.new_name());
        let at_commit = seat.proxy.spoil(&user, Mishap { commits: false, silent: true });
        let freeze = async {
            timeout(COMMIT_COMES_WITHIN, at_commit).await.expect("no COMMIT came").unwrap();
            seat.vacate().signal(SIGSTOP);
            let recovery = self.probe(Instant::now()).await;
            seat.process().signal(SIGCONT);
            seat.reoccupy();
            recovery
        };
        let buy = until("the frozen api's buyer has an order", async || {
            self.crowd.click(&seat.process().api(), probe::VOUCHER, &user).await.order().is_some()
        });
        tokio::join!(freeze, buy).0
    }

    pub(super) async fn spoil_commit(&mut self, role: &str, silent: bool) -> Recovery {
        let mishap = Mishap { commits: self.random.random(), silent };
        let marker = if ["relay", "notifier"].contains(&role) { "" } else { "seckill.order." };
        // Of two relays, consumers or notifiers, one may be idle, so both are tried.
        let traps = [0, 1].map(|side| self.cluster.seat(role, side).proxy.spoil(marker, mishap));
        let first = timeout(COMMIT_COMES_WITHIN, select_all(traps)).await;
        let (_, side, unsprung) = first.expect("no COMMIT came");
        drop(unsprung);
        self.side = side;
        self.probe(Instant::now()).await
    }
}
