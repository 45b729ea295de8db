//! Times a recovery, with purchases that nothing but a fault can hold up.

use std::fmt;
use std::time::{Duration, Instant};

use futures_util::future::join_all;

use crate::crowd::Crowd;
use crate::support::{eventually, until};

/// It never sells out during the faults, so a refusal on it is always the fault's doing.
pub const VOUCHER: &str = "probe";
/// Enough to reach every partition nearly always.
const BUYERS: usize = 12;

/// How long it took until purchases were accepted, and until they were confirmed too.
#[derive(Clone, Copy)]
pub struct Recovery {
    pub accepted: Duration,
    /// Only a fault that is alone waits for this.
    pub confirmed: Option<Duration>,
}

impl fmt::Display for Recovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "accepted after {:.1?}", self.accepted)?;
        self.confirmed.map_or(Ok(()), |time| write!(f, ", confirmed after {time:.1?}"))
    }
}

impl Crowd<'_> {
    /// Times some new purchases from `since`. They go to the api on `side`, unless a fault has it.
    pub async fn probe(&self, side: usize, since: Instant, until_confirmed: bool) -> Recovery {
        let buy = async |user: String| {
            eventually("a purchase is accepted", async || {
                let told = self.click(&self.cluster.working_api(side), VOUCHER, &user).await;
                told.order().map(str::to_owned)
            })
            .await
        };
        let orders = join_all([(); BUYERS].map(|()| buy(self.new_name()))).await;
        let accepted = since.elapsed();
        for order in orders.iter().filter(|_| until_confirmed) {
            until("a purchase is confirmed", async || {
                let said = self.read(&self.cluster.working_api(side), order).await;
                said.and_then(|said| said.status).is_some_and(|status| status == "confirmed")
            })
            .await;
        }
        Recovery { accepted, confirmed: until_confirmed.then(|| since.elapsed()) }
    }
}
