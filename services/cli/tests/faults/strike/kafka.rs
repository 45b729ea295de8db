//! Faults of Kafka, which runs as three brokers.

use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};
use nix::sys::signal::Signal::{SIGCONT, SIGSTOP};
use rand::RngExt;
use tokio::time::sleep;

use super::Strike;
use crate::history::deliveries;
use crate::probe::Recovery;

impl Strike<'_> {
    pub(super) async fn kill_broker(&mut self) -> Recovery {
        let broker = &self.cluster.kafka.brokers()[self.random.random_range(0..3)];
        let struck = Instant::now();
        broker.kill().await;
        let recovery = self.during_outage(struck).await;
        broker.restart().await.unwrap();
        self.crowd.history.borrow_mut().broker_returns.push(Timestamp::now());
        recovery
    }

    /// Reads the topic one last time, as another team would have, and deletes it with reservations in it.
    pub(super) async fn delete_topic(&self) -> Recovery {
        let (shop, topic) = (&self.cluster.shop, self.cluster.shop.topic("orders.v1"));
        let oldest = shop.query("SELECT least(min(times[1]), now()) FROM outbox").await;
        // A transaction that is open now may still commit a change as old as its deadline.
        let unpublished_since = oldest[0].get::<_, Timestamp>(0) - SignedDuration::from_secs(3);
        let read = deliveries(&topic).await;
        // Promise 5 holds for an endpoint that accepts its events before Kafka drops them.
        self.cluster.endpoint.accepts(&read).await;

        let consumers = [0, 1].map(|side| self.cluster.seat("consumer", side).process());
        consumers.iter().for_each(|consumer| consumer.signal(SIGSTOP));
        sleep(Duration::from_millis(500)).await;
        topic.delete().await;
        consumers.iter().for_each(|consumer| consumer.signal(SIGCONT));

        // The brokers learn of the deletion a moment after the controller.
        let gone = Timestamp::now() + SignedDuration::from_secs(1);
        self.crowd.history.borrow_mut().order_events.extend(read);
        self.crowd.history.borrow_mut().unread_at_deletion.push(unpublished_since..gone);
        self.probe(Instant::now()).await
    }
}
