//! What follows the sale: each order is paid, and its code is fetched and redeemed.

use std::{fmt, time::Duration, time::Instant};

use futures_util::{StreamExt, stream};
use seckill_api::Signer;
use serde_json::{Value, json};

use super::{Crowd, shop::Shop};
use crate::output::{count, printable};

#[derive(Default)]
pub(super) struct Checkout {
    pub redeemed_units: u64,
    pub failed_orders: usize,
    first_failure: Option<String>,
    took: Duration,
}

impl Checkout {
    /// `winners` are buyers with their orders, which are confirmed.
    pub async fn run(
        crowd: &Crowd,
        shop: &Shop,
        signer: &Signer,
        winners: Vec<(u32, String)>,
    ) -> Self {
        let (began, mut checkout) = (Instant::now(), Self::default());
        let is_free = crowd.price.is_some_and(|price| price.amount == 0);
        let use_order = async |(buyer, order): (u32, String)| {
            if !is_free {
                shop.pay(&order).await?;
            }
            let code = shop.code(&order, &shop.token_of(buyer, signer)).await?;
            shop.redeem(&code).await
        };
        let mut done =
            stream::iter(winners).map(use_order).buffer_unordered(crowd.connections.into());
        while let Some(redeemed) = done.next().await {
            match redeemed {
                Ok(units) => checkout.redeemed_units += units,
                Err(error) => {
                    checkout.failed_orders += 1;
                    checkout.first_failure.get_or_insert_with(|| printable(&format!("{error:#}")));
                }
            }
        }
        Self { took: began.elapsed(), ..checkout }
    }

    pub fn to_json(&self) -> Value {
        json!({
            "redeemed_units": self.redeemed_units,
            "failed_orders": self.failed_orders,
            "first_failure": self.first_failure,
            "seconds": self.took.as_secs_f64(),
        })
    }
}

impl fmt::Display for Checkout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (units, seconds) = (count(self.redeemed_units), self.took.as_secs_f64());
        write!(f, "{units} units redeemed in {seconds:.2} s")?;
        self.first_failure.as_ref().map_or(Ok(()), |cause| {
            write!(f, "; {} orders failed, the first because: {cause}", count(self.failed_orders))
        })
    }
}
