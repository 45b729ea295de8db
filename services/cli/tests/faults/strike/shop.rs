//! What the shop does to itself: an admin halts it, or its webhook's endpoint goes down.

use std::time::Instant;

use jiff::Timestamp;
use rand::RngExt;
use serde_json::json;
use tokio::time::sleep;

use super::Strike;
use crate::history::Halt;
use crate::probe::Recovery;

impl Strike<'_> {
    /// One api halts the shop, and the other lifts the halt.
    pub(super) async fn halt(&mut self) -> Recovery {
        let (tills, began) = (self.random.random_ratio(2, 3), Timestamp::now());
        let terms = json!({ "reason": "The campaign", "tills": tills });
        let halt = self.cluster.api(self.side).put("/v1/halt").by_admin().json(&terms);
        halt.patiently().await.expect(200);
        let halted = Timestamp::now();
        sleep(self.linger).await;
        let (in_force, lifting) = (halted..Timestamp::now(), Instant::now());
        self.cluster.api(1 - self.side).delete("/v1/halt").by_admin().patiently().await.expect(204);
        let halt = Halt { asked: began..Timestamp::now(), in_force, tills };
        self.crowd.history.borrow_mut().halts.push(halt);
        self.probe(lifting).await
    }

    pub(super) async fn take_endpoint_down(&self) -> Recovery {
        self.cluster.endpoint.set_down(true);
        let (recovery, ()) = tokio::join!(self.probe(Instant::now()), sleep(self.linger));
        self.cluster.endpoint.set_down(false);
        recovery
    }
}
