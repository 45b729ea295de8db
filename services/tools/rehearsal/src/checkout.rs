//! What follows the sale: each order is paid, and its code is fetched and redeemed.

use std::{collections::HashMap, fmt, time::Instant};

use futures_util::{StreamExt, stream};
use seckill_terminal::output::{count, printable};
use serde::Serialize;

use crate::shop::Shop;

#[derive(Default, Serialize)]
pub(super) struct Checkout {
    pub redeemed_units: u64,
    pub failed_orders: usize,
    first_failure: Option<String>,
    seconds: f64,
}

impl Checkout {
    /// `winners` are buyers with their orders, which are confirmed.
    pub async fn run(shop: &Shop, winners: &HashMap<u32, String>) -> Self {
        let (began, mut checkout) = (Instant::now(), Self::default());
        let uses = stream::iter(winners).map(|(buyer, order)| shop.use_order(*buyer, order));
        let mut done = uses.buffer_unordered(shop.crowd.connections.into());
        while let Some(redeemed) = done.next().await {
            match redeemed {
                Ok(units) => checkout.redeemed_units += units,
                Err(error) => {
                    checkout.failed_orders += 1;
                    checkout.first_failure.get_or_insert_with(|| printable(&format!("{error:#}")));
                }
            }
        }
        Self { seconds: began.elapsed().as_secs_f64(), ..checkout }
    }
}

impl fmt::Display for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (units, seconds) = (count(self.redeemed_units), self.seconds);
        write!(f, "{units} units redeemed in {seconds:.2} s")?;
        self.first_failure.as_ref().map_or(Ok(()), |cause| {
            write!(f, "; {} orders failed, the first because: {cause}", count(self.failed_orders))
        })
    }
}
