//! Faults of Postgres, which runs as a primary and a synchronous standby.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use jiff::Timestamp;
use tokio::time::{sleep, timeout};

use super::Strike;
use crate::crowd::Ticket;
use crate::history::Promotion;
use crate::probe::{self, Recovery};
use crate::support::{Interruption, WaitingCommits, until};

/// How long buyers, relays and reconcilers get to pass on what no standby has.
const CHANCE_TO_TELL: Duration = Duration::from_secs(2);
const BETWEEN_INTERRUPTIONS: Duration = Duration::from_millis(100);
const INQUISITIVE_BUYERS: usize = 4;

impl Strike<'_> {
    pub(super) async fn restart_postgres(&self, gently: bool) -> Recovery {
        let (primary, began) = (self.cluster.postgres.primary(), Timestamp::now());
        if gently {
            primary.stop().await
        } else {
            primary.kill().await
        }
        sleep(self.linger).await;
        primary.restart().await.unwrap();
        self.after_outage(began).await
    }

    pub(super) async fn freeze_postgres(&self) -> Recovery {
        let (began, frozen) = (Timestamp::now(), self.cluster.postgres.primary().freeze().unwrap());
        // Sometimes longer than the roles wait for an answer.
        sleep(self.linger * 2).await;
        drop(frozen);
        self.after_outage(began).await
    }

    pub(super) async fn fill_disk(&self) -> Recovery {
        let (pair, began) = (&self.cluster.postgres, Timestamp::now());
        let disk = &self.cluster.disks.as_ref().unwrap()[pair.primary_index()];
        disk.fill().unwrap();
        let write = "CREATE TEMPORARY TABLE filler AS SELECT generate_series(1, 100000)";
        until("Postgres finds no room", async || pair.primary().sql(write).await.is_err()).await;
        sleep(self.linger).await;
        disk.make_room().unwrap();
        // With no room for its WAL it has crashed, and may have given up its own restart.
        if pair.primary().sql("CHECKPOINT").await.is_err() {
            pair.primary().restart().await.unwrap();
        }
        self.after_outage(began).await
    }

    pub(super) async fn kill_standby(&self) -> Recovery {
        let (standby, began) = (self.cluster.postgres.standby(), Timestamp::now());
        standby.kill().await;
        sleep(self.linger).await;
        standby.restart().await.unwrap();
        self.after_outage(began).await
    }

    pub(super) async fn promote_after_crash(&self) -> Recovery {
        self.fail_over(Timestamp::now()).await
    }

    pub(super) async fn promote_after_freeze(&self) -> Recovery {
        let (began, frozen) = (Timestamp::now(), self.cluster.postgres.primary().freeze().unwrap());
        sleep(self.linger).await;
        let recovery = self.promote(began, true).await;
        drop(frozen);
        self.cluster.postgres.rebuild_standby().await.unwrap();
        recovery
    }

    /// Makes commits visible that the standby lacks, lets everyone ask about them, and then loses them.
    pub(super) async fn interrupt_commits(&self, how: Interruption) -> Recovery {
        let ticket = self.crowd.new_ticket(self.side).await;
        let (pair, began) = (&self.cluster.postgres, Timestamp::now());
        let mut waiting = WaitingCommits::on(pair.primary()).await;
        pair.cut_replication().await.unwrap();
        let interrupt = async {
            until("a purchase waits for the standby", async || {
                waiting.has_write_to("reservations").await
            })
            .await;
            waiting.interrupt(how).await;
            let again = async {
                loop {
                    sleep(BETWEEN_INTERRUPTIONS).await;
                    if how != Interruption::Restart {
                        waiting.interrupt(how).await;
                    }
                }
            };
            let _ = timeout(CHANCE_TO_TELL, again).await;
        };
        let fail_over = async {
            interrupt.await;
            self.fail_over(began).await
        };
        let buyers = join_all([(); INQUISITIVE_BUYERS].map(|()| self.keep_asking()));
        let tills = join_all([0, 1].map(|side| self.keep_redeeming(side, &ticket)));
        tokio::join!(fail_over, buyers, tills).0
    }

    /// One buyer who repeats and reads until the primary has been replaced.
    async fn keep_asking(&self) {
        let (pair, user) = (&self.cluster.postgres, self.crowd.new_name());
        let old_primary = pair.primary_index();
        while pair.primary_index() == old_primary {
            let api = self.cluster.working_api(self.side);
            let repeat = self.crowd.click(&api, probe::VOUCHER, &user);
            tokio::join!(repeat, self.crowd.list(&api, &user), sleep(BETWEEN_INTERRUPTIONS));
        }
    }

    /// One till that repeats its redemption until the primary has been replaced.
    async fn keep_redeeming(&self, side: usize, ticket: &Ticket) {
        let (pair, reference) = (&self.cluster.postgres, self.crowd.new_name());
        let old_primary = pair.primary_index();
        while pair.primary_index() == old_primary {
            let api = self.cluster.working_api(side);
            tokio::join!(self.crowd.redeem(&api, ticket, &reference), sleep(BETWEEN_INTERRUPTIONS));
        }
    }

    async fn fail_over(&self, began: Timestamp) -> Recovery {
        self.cluster.postgres.crash_primary().await;
        let recovery = self.promote(began, false).await;
        self.cluster.postgres.rebuild_standby().await.unwrap();
        recovery
    }

    async fn promote(&self, began: Timestamp, old_primary_hangs: bool) -> Recovery {
        let asked = Timestamp::now();
        self.cluster.postgres.promote().await.unwrap();
        let (done, promoted) = (Timestamp::now(), Instant::now());
        let promotion = Promotion { asked, done, old_primary_hangs, is_alone: self.is_alone };
        self.crowd.history.borrow_mut().promotions.push(promotion);
        self.crowd.history.borrow_mut().postgres_down.push(began..done);
        self.probe(promoted).await
    }

    /// Postgres is back once it has its standby again, since no commit ends before that.
    async fn after_outage(&self, began: Timestamp) -> Recovery {
        self.cluster.postgres.in_step().await.unwrap();
        self.crowd.history.borrow_mut().postgres_down.push(began..Timestamp::now());
        self.probe(Instant::now()).await
    }
}
