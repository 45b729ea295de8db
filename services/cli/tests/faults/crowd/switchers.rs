//! Buyers who try every stall at once, over both apis. Half of the stalls' vouchers are in one group.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::{Crowd, Win};

const PACE: Duration = Duration::from_millis(500);

impl Crowd<'_> {
    /// Each tries them all, cancels what they have won while trying them again, and tries once more.
    pub(super) async fn switch_until_dispersed(&self) {
        while !self.dispersed.get() {
            let user = self.new_name();
            let wins = self.try_every_stall(&user).await;
            sleep(PACE).await;
            let api = self.cluster.working_api(0);
            tokio::join!(
                join_all(wins.iter().map(|win| self.cancel(&api, win))),
                self.try_every_stall(&user)
            );
            self.try_every_stall(&user).await;
            sleep(PACE).await;
        }
    }

    async fn try_every_stall(&self, user: &str) -> Vec<Win> {
        let offers = self.stalls.iter().filter_map(|stall| stall.borrow().offer.clone());
        let tries = offers.enumerate().map(async |(number, offer)| {
            let told =
                self.click(&self.cluster.working_api(number % 2), &offer.voucher, user).await;
            Some(Win { voucher: offer.voucher, user: user.into(), order: told.order()?.into() })
        });
        join_all(tries).await.into_iter().flatten().collect()
    }
}
