//! What the shoppers do, by chance: they buy, and a little later come back to one of their orders.

use std::time::{Duration, Instant};

use futures_util::future::join_all;
use rand::{RngExt, SeedableRng, rngs::StdRng};
use tokio::time::sleep;

use super::stalls::{Offer, STALLS};
use super::tills::STORES;
use super::{Crowd, Win};
use crate::history::{Told, Wish};
use crate::support::Api;

pub(super) const PACE: Duration = Duration::from_millis(150);
/// A shopper comes back to an order only when they have more than this many.
const KEPT_ORDERS: usize = 8;

/// A win, with the request that it came from.
struct Kept {
    win: Win,
    offer: Offer,
    wish: Wish,
}

struct Shopper<'a> {
    crowd: &'a Crowd<'a>,
    random: StdRng,
    kept: Vec<Kept>,
}

impl Crowd<'_> {
    pub async fn shop_until_dispersed(&self, seed: u64, shoppers: u64) {
        let shopper = |number| {
            let random = StdRng::seed_from_u64(seed << 16 | number);
            Shopper { crowd: self, random, kept: Vec::new() }.shop(number as usize % 2)
        };
        tokio::join!(
            join_all((0..shoppers).map(shopper)),
            Box::pin(self.queue_until_dispersed(seed)),
            Box::pin(self.switch_until_dispersed()),
            Box::pin(self.cancel_until_dispersed())
        );
    }
}

impl Shopper<'_> {
    /// Each keeps to one api, so that half of them go on while the other is frozen.
    async fn shop(mut self, side: usize) {
        let crowd = self.crowd;
        while !crowd.dispersed.get() {
            sleep(PACE).await;
            let (api, stall) =
                (crowd.cluster.api(side), &crowd.stalls[self.random.random_range(0..STALLS)]);
            let Some(offer) = crowd.offer_at(stall, &api, &mut self.random).await else { continue };
            let is_grant = self.random.random_ratio(1, 25);
            let wish = self.wish(&offer, None, is_grant);
            let told = self.buy(&api, &offer, &crowd.new_name(), wish).await;
            if told == Told::SoldOut && stall.borrow().offer.as_ref() == Some(&offer) {
                stall.borrow_mut().sold_out_at.get_or_insert_with(Instant::now);
            }
            if self.kept.len() > KEPT_ORDERS {
                let kept = self.kept.swap_remove(self.random.random_range(0..self.kept.len()));
                self.come_back(&api, &kept).await;
            }
        }
    }

    fn wish(&mut self, offer: &Offer, replaces: Option<String>, is_grant: bool) -> Wish {
        let quantity = self.random.random_range(0..=offer.max_quantity).max(1);
        Wish { quantity, replaces, is_grant }
    }

    /// One who is left in doubt repeats, or looks at their orders, or gives up.
    async fn buy(&mut self, api: &Api, offer: &Offer, user: &str, wish: Wish) -> Told {
        let crowd = self.crowd;
        let told = crowd.order(api, &offer.voucher, user, &wish).await;
        let order = match (&told, self.random.random_range(0..5)) {
            (Told::Nothing, 0..2) => {
                crowd.order(api, &offer.voucher, user, &wish).await.order().map(Into::into)
            }
            (Told::Nothing, 2..4) => crowd.list(api, user).await,
            _ => told.order().map(Into::into),
        };
        if let Some(order) = order.filter(|order| Some(order) != wish.replaces.as_ref()) {
            let win = Win { voucher: offer.voucher.clone(), user: user.into(), order };
            self.kept.push(Kept { win, offer: offer.clone(), wish });
        }
        told
    }

    /// A second step follows a first whatever that was answered, so that refusals tell of steps whose
    /// outcome was unknown.
    async fn come_back(&mut self, api: &Api, kept: &Kept) {
        let (crowd, Kept { win, offer, wish }) = (self.crowd, kept);
        let (waits, restock) = (self.random.random(), self.random.random());
        let pay = async || offer.is_free || crowd.pay(api, win, waits).await;
        // Those who have bought again are the likeliest to do so once more, up to the limit and beyond it.
        let choices = if wish.replaces.is_some() { 0..12 } else { 0..36 };
        match self.random.random_range(choices) {
            0..4 => {
                crowd.cancel(api, win).await;
                self.buy_again(api, kept).await;
            }
            4..6 if pay().await => {
                crowd.refund(api, win, restock).await;
                self.buy_again(api, kept).await;
            }
            // The order is live, unless it has expired.
            6 => self.buy_again(api, kept).await,
            7..10 => drop(crowd.order(api, &win.voucher, &win.user, wish).await),
            // As a first request would look that has been delayed until now.
            10 => drop(crowd.click(api, &win.voucher, &win.user).await),
            11..15 | 24..27 if pay().await => Box::pin(self.redeem(api, kept, restock)).await,
            15 => drop((pay().await, crowd.cancel(api, win).await)),
            16 => drop((crowd.cancel(api, win).await, pay().await)),
            17 => drop((pay().await, crowd.refund_another_payment(api, win).await)),
            18 => drop((pay().await, crowd.search(api, win).await)),
            19 => drop((pay().await, crowd.read_history(api, win).await)),
            20..22 => crowd.extend(api, win).await,
            22 => drop(crowd.read(api, &win.order).await),
            23 => drop(crowd.list(api, &win.user).await),
            27 if !offer.is_free => {
                crowd.pay_wrongly_at_first(api, win, waits).await;
                crowd.read_history(api, win).await;
            }
            28 if !offer.is_free && pay().await => {
                crowd.refund_units(win, 1, restock).await;
                if self.random.random() {
                    crowd.refund(api, win, self.random.random()).await;
                }
            }
            29 if self.random.random_ratio(1, 8) => {
                crowd.pair_till(api, STORES[self.random.random_range(0..STORES.len())]).await;
            }
            _ => {}
        }
    }

    /// By a purchase or a grant, and sometimes on both apis at once.
    async fn buy_again(&mut self, api: &Api, Kept { win, offer, .. }: &Kept) {
        let (crowd, is_grant) = (self.crowd, self.random.random_ratio(1, 4));
        let wish = self.wish(offer, Some(win.order.clone()), is_grant);
        let rival = self.random.random_ratio(1, 4).then(|| crowd.cluster.working_api(1));
        let double_click =
            async { Some(crowd.order(rival.as_ref()?, &win.voucher, &win.user, &wish).await) };
        tokio::join!(self.buy(api, offer, &win.user, wish.clone()), double_click);
    }

    /// While the tills have its code, the order may be refunded in whole or in part, be cancelled, or get a
    /// new code.
    async fn redeem(&mut self, api: &Api, Kept { win, offer, .. }: &Kept, restock: bool) {
        let crowd = self.crowd;
        let Some(ticket) = crowd.fetch_code(api, win).await else { return };
        let (choice, delay) = (self.random.random_range(0..10), self.random.random_range(0..20));
        let returned = self.random.random_range(0..=2).max(1);
        let meanwhile = async {
            sleep(Duration::from_millis(delay)).await;
            match (choice, offer.is_free) {
                (0..3, true) => crowd.cancel(api, win).await,
                (0..3, false) => crowd.refund(api, win, restock).await,
                (3..6, false) => crowd.refund_units(win, returned, restock).await,
                (6..8, _) => return crowd.replace_code(api, win).await,
                (8, _) => crowd.show_code_to_support(api, win).await,
                _ => drop(crowd.fetch_code(api, win).await),
            }
            None
        };
        crowd.compete(&ticket, &mut self.random, meanwhile).await;
    }
}
