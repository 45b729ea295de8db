//! Buyers who try every stall at once, over both apis. Half of the stalls' vouchers are in one group.
//! Every second buyer has two accounts, and tries with both at once.

use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::sleep;

use super::{Crowd, Win};

const PACE: Duration = Duration::from_millis(500);

impl Crowd<'_> {
    /// Each tries them all, cancels what they have won while trying them again, and tries once more.
    pub(super) async fn switch_until_dispersed(&self) {
        for count in [2, 1].into_iter().cycle().take_while(|_| !self.dispersed.get()) {
            let person = self.new_name();
            let accounts: Vec<_> = (0..count).map(|number| format!("{person}~{number}")).collect();
            let wins = self.try_every_stall(&accounts).await;
            sleep(PACE).await;
            let api = self.cluster.working_api(0);
            tokio::join!(
                join_all(wins.iter().map(|win| self.cancel(&api, win))),
                self.try_every_stall(&accounts)
            );
            self.try_every_stall(&accounts).await;
            sleep(PACE).await;
        }
    }

    async fn try_every_stall(&self, accounts: &[String]) -> Vec<Win> {
        let offers = self.stalls.iter().filter_map(|stall| stall.borrow().offer.clone());
        let tries =
            offers.flat_map(|it| accounts.iter().map(move |user| (it.voucher.clone(), user)));
        let tries = tries.enumerate().map(async |(number, (voucher, user))| {
            let told = self.click(&self.cluster.working_api(number % 2), &voucher, user).await;
            Some(Win { voucher, user: user.clone(), order: told.order()?.into() })
        });
        join_all(tries).await.into_iter().flatten().collect()
    }
}
