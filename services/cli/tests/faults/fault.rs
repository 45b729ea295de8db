//! The faults. Each strikes, is timed while its victim is still down where that can be, and is healed.

use std::fmt;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal::{SIGCONT, SIGSTOP};
use rand::{RngExt, rngs::StdRng, seq::SliceRandom};
use tokio::time::{sleep, timeout};

use crate::cluster::{Cluster, ROLES};
use crate::crowd::{Crowd, Recovery};
use crate::history::deliveries;
use crate::support::{Mishap, eventually};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Kill(&'static str),
    Freeze(&'static str),
    Terminate(&'static str),
    FreezeWithQuotaLocked,
    KillRedis,
    FlushRedis,
    FillRedis,
    FailOverToStaleRedis,
    CrashPostgres,
    RestartPostgres,
    CutAtCommit,
    SilenceAtCommit,
    KillBroker,
    DeleteTopic,
    HangUp,
}
use Fault::*;

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Kill(role) => return write!(f, "kill -9: {role}"),
            Freeze(role) => return write!(f, "SIGSTOP: {role}"),
            Terminate(role) => return write!(f, "SIGTERM: {role}"),
            FreezeWithQuotaLocked => "SIGSTOP: api with the quota locked",
            KillRedis => "Redis killed, all nodes",
            FlushRedis => "Redis flushed",
            FillRedis => "Redis out of memory",
            FailOverToStaleRedis => "Redis failed over to a stale replica",
            CrashPostgres => "Postgres crashed",
            RestartPostgres => "Postgres restarted",
            CutAtCommit => "Connection cut around COMMIT",
            SilenceAtCommit => "Connection silenced around COMMIT",
            KillBroker => "Kafka broker killed",
            DeleteTopic => "Orders topic deleted",
            HangUp => "Clients hang up",
        })
    }
}

impl Fault {
    /// Every kind once, in a random order. A long campaign has more of those that pass quickly.
    pub fn round(random: &mut StdRng, is_long: bool) -> Vec<Self> {
        let mut faults = [ROLES.map(Kill), ROLES.map(Freeze), ROLES.map(Terminate)].concat();
        faults.extend([
            FreezeWithQuotaLocked,
            KillRedis,
            FlushRedis,
            FillRedis,
            FailOverToStaleRedis,
        ]);
        faults.extend([
            CrashPostgres,
            RestartPostgres,
            CutAtCommit,
            SilenceAtCommit,
            KillBroker,
            DeleteTopic,
            HangUp,
        ]);
        if is_long {
            faults.extend(
                [Kill("api"), Kill("relay"), Kill("reconciler"), FlushRedis, CutAtCommit, HangUp]
                    .repeat(4),
            );
        }
        faults.shuffle(random);
        faults
    }

    pub async fn inject(
        self,
        cluster: &Cluster,
        crowd: &Crowd<'_>,
        random: &mut StdRng,
    ) -> Recovery {
        let (side, linger) =
            (random.random_range(0..2), Duration::from_millis(random.random_range(500..3_000)));
        let (other, began, struck) = (1 - side, Timestamp::now(), Instant::now());
        let Cluster { shop, postgres, redis, kafka, .. } = cluster;
        let during_outage = async || {
            let from = Timestamp::now();
            let recovery = crowd.probe(side, struck).await;
            sleep(linger).await;
            crowd.history.borrow_mut().redis_or_kafka_down.push(from..Timestamp::now());
            recovery
        };
        let recovery = match self {
            Kill(role) | Terminate(role) => {
                let seat = cluster.seat(role, side);
                let end = async {
                    if self == Kill(role) {
                        seat.process().kill()
                    } else {
                        seat.process().stop().await
                    }
                };
                let ((), recovery) = tokio::join!(biased; end, crowd.probe(other, struck));
                seat.fill(shop).await;
                recovery
            }
            Freeze(role) => {
                let process = cluster.seat(role, side).process();
                process.signal(SIGSTOP);
                let recovery = crowd.probe(other, struck).await;
                sleep(linger).await;
                process.signal(SIGCONT);
                recovery
            }
            FreezeWithQuotaLocked => {
                let (seat, user) = (cluster.seat("api", side), crowd.new_name());
                let at_commit = seat.proxy.spoil(&user, Mishap { commits: false, silent: true });
                let freeze = async {
                    at_commit.await.unwrap();
                    seat.process().signal(SIGSTOP);
                    let recovery = crowd.probe(other, Instant::now()).await;
                    seat.process().signal(SIGCONT);
                    recovery
                };
                tokio::join!(freeze, crowd.insist(side, &user)).0
            }
            KillRedis => {
                let primary = redis.primary().await.unwrap();
                join_all(redis.nodes().iter().map(|node| node.kill())).await;
                let recovery = during_outage().await;
                primary.restart().await.unwrap();
                redis.heal().await.unwrap();
                recovery
            }
            FlushRedis => {
                redis.primary().await.unwrap().command(&["FLUSHALL"]).await.unwrap();
                crowd.probe(side, struck).await
            }
            FillRedis => {
                let primary = redis.primary().await.unwrap();
                primary.command(&["CONFIG", "SET", "maxmemory", "1"]).await.unwrap();
                let recovery = during_outage().await;
                primary.command(&["CONFIG", "SET", "maxmemory", "0"]).await.unwrap();
                recovery
            }
            FailOverToStaleRedis => {
                redis.cut_replication().await.unwrap();
                sleep(linger).await;
                let old = redis.primary().await.unwrap();
                let died = Instant::now();
                let probe = async {
                    eventually("the primary is dead", async || old.pid().is_none().then_some(()))
                        .await;
                    crowd.probe(side, died).await
                };
                let (promoted, recovery) = tokio::join!(redis.fail_over(), probe);
                promoted.unwrap();
                redis.heal().await.unwrap();
                recovery
            }
            CrashPostgres | RestartPostgres => {
                if self == CrashPostgres {
                    postgres.kill().await
                } else {
                    postgres.stop().await
                }
                sleep(linger).await;
                postgres.restart().await.unwrap();
                crowd.history.borrow_mut().postgres_down.push(began..Timestamp::now());
                crowd.probe(side, Instant::now()).await
            }
            CutAtCommit | SilenceAtCommit => {
                // Of two relays or consumers, one may be idle, so both are tried.
                let role = ["api", "api", "relay", "consumer"][random.random_range(0..4)];
                let mishap = Mishap { commits: random.random(), silent: self == SilenceAtCommit };
                let marker = if role == "relay" { "" } else { "seckill.order." };
                let spoiled =
                    [side, other].map(|side| cluster.seat(role, side).proxy.spoil(marker, mishap));
                let first =
                    timeout(Duration::from_secs(60), futures_util::future::select_all(spoiled));
                let (_, _, unsprung) = first.await.expect("no COMMIT came");
                drop(unsprung);
                crowd.probe(side, Instant::now()).await
            }
            KillBroker => {
                let broker = &kafka.brokers()[random.random_range(0..3)];
                broker.kill().await;
                let recovery = during_outage().await;
                broker.restart().await.unwrap();
                recovery
            }
            DeleteTopic => {
                delete_topic(cluster, crowd).await;
                crowd.probe(side, Instant::now()).await
            }
            HangUp => {
                let hang_up = |number: u64| {
                    crowd.hang_up(side, Duration::from_millis(number / 4), number.is_multiple_of(2))
                };
                join_all((0..40).map(hang_up)).await;
                crowd.probe(side, Instant::now()).await
            }
        };
        // The next fault's time should be its own.
        crowd.probe(side, Instant::now()).await;
        recovery
    }
}

/// Reads the topic one last time, as another team would have, and deletes it with reservations in it.
async fn delete_topic(cluster: &Cluster, crowd: &Crowd<'_>) {
    let topic = cluster.shop.topic("orders.v1");
    let oldest = cluster.shop.query("SELECT least(min(occurred_at), now()) FROM outbox").await;
    // A transaction that is open now may still commit a change as old as its deadline.
    let unpublished_since = oldest[0].get::<_, Timestamp>(0) - SignedDuration::from_secs(3);
    let read = deliveries(&topic).await;

    let consumers = [0, 1].map(|side| cluster.seat("consumer", side).process());
    consumers.iter().for_each(|consumer| consumer.signal(SIGSTOP));
    sleep(Duration::from_millis(500)).await;
    topic.delete().await;
    consumers.iter().for_each(|consumer| consumer.signal(SIGCONT));

    // The brokers learn of the deletion a moment after the controller.
    let gone = Timestamp::now() + SignedDuration::from_secs(1);
    let mut history = crowd.history.borrow_mut();
    history.order_events.extend(read);
    history.unread_at_deletion.push(unpublished_since..gone);
}
