//! Made-up buyers, over real HTTP. In `seckill rush` a crowd of them storms a new voucher, and in the sample
//! campaign a few keep coming.

mod checkout;
mod crowd;
mod draw;
mod outcome;
mod sample;
mod shop;

use std::{sync::Arc, time::Instant};

use anyhow::anyhow;
use futures_util::{StreamExt, stream};
use reqwest::Url;
use seckill_api::TokenSettings;
use seckill_terminal::{
    Verdict,
    output::{count, say},
    progress, signals,
};
use tokio_util::sync::CancellationToken;

pub use crowd::Crowd;
pub use outcome::Outcome;
pub use sample::Sample;

use self::{checkout::Checkout, draw::Drawing, shop::Shop};

#[derive(Debug, clap::Args)]
#[group(id = "rush")]
pub struct Args {
    /// Where the api is
    #[arg(long, env = "SECKILL_URL", default_value = "http://127.0.0.1:8080")]
    url: Url,
    #[command(flatten)]
    crowd: Crowd,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tokens: TokenSettings,
}

pub async fn run(args: &Args) -> anyhow::Result<Verdict> {
    let stop = signals::shutdown_on_signal()?;
    let outcome = if args.json {
        let outcome = sell(Shop::open(&args.url, &args.tokens, &args.crowd).await?, &stop).await?;
        say!("{:#}", outcome.to_json())?;
        outcome
    } else {
        rehearse(&args.crowd, &args.url, &args.tokens, &stop).await?
    };
    Ok(Verdict::good_if(outcome.is_sound()))
}

/// Runs the sale, waits for its confirmations, and prints what the buyers saw.
pub async fn rehearse(
    crowd: &Crowd,
    url: &Url,
    tokens: &TokenSettings,
    stop: &CancellationToken,
) -> anyhow::Result<Outcome> {
    let shop = Shop::open(url, tokens, crowd).await?;
    let [buyers, units] = [crowd.buyers, crowd.units].map(count);
    let (clicks, voucher) = (count(crowd.clicks().count()), &shop.voucher);
    say!("{buyers} buyers send {clicks} requests for {units} units of the voucher {voucher}.")?;
    let outcome = sell(shop, stop).await?;
    say!("\n{outcome}")?;
    Ok(outcome)
}

/// However the rehearsal ends, its voucher must not stay open to real buyers.
async fn sell(shop: Shop, stop: &CancellationToken) -> anyhow::Result<Outcome> {
    let shop = Arc::new(shop);
    let outcome = stop.run_until_cancelled(send_crowd(&shop)).await;
    let outcome = outcome.unwrap_or_else(|| Err(anyhow!("interrupted")));
    let closed = if outcome.is_ok() { shop.close().await } else { shop.pause().await };
    let still_open = || format!("the voucher {} may still be on sale; pause it", shop.voucher);
    match closed {
        Ok(()) => outcome,
        Err(error) => Err(outcome.err().unwrap_or(error).context(still_open())),
    }
}

async fn send_crowd(shop: &Arc<Shop>) -> anyhow::Result<Outcome> {
    let (crowd, began) = (&shop.crowd, Instant::now());
    let mut outcome = Outcome::new(&shop.voucher, crowd)?;
    let click = |buyer| {
        let shop = Arc::clone(shop);
        tokio::spawn(async move { (buyer, shop.buy(buyer).await) })
    };
    let progress = progress::bar(crowd.clicks().count(), "requests");
    let mut answered =
        stream::iter(crowd.clicks()).map(click).buffer_unordered(crowd.connections.into());
    while let Some(click) = answered.next().await {
        let (buyer, answers) = click?;
        outcome.record(buyer, answers);
        progress.inc(1);
    }
    progress.finish_and_clear();
    outcome.answered_in = began.elapsed();
    if crowd.draw.is_some() {
        outcome.record_draw(Drawing::watch(shop).await?);
    }
    outcome.confirmed_in = shop.await_confirmations().await?.then(|| began.elapsed());
    if crowd.redeem && outcome.confirmed_in.is_some() {
        outcome.checkout = Some(Checkout::run(shop, &outcome.order_of).await);
    }
    Ok(outcome)
}
