//! `seckill rush`: a crowd of made-up buyers storms a new voucher over real HTTP.

mod checkout;
mod crowd;
mod draw;
mod outcome;
mod shop;

use std::{sync::Arc, time::Instant};

use anyhow::anyhow;
use futures_util::{StreamExt, stream};
use indicatif::{ProgressBar, ProgressStyle};
use seckill_api::{Signer, TokenSettings};
use tokio_util::sync::CancellationToken;

pub use crowd::Crowd;
pub use outcome::Outcome;

use self::{checkout::Checkout, draw::Drawing, shop::Shop};
use crate::{
    exit::Verdict,
    output::{count, say},
    signals,
};

#[derive(Debug, clap::Args)]
#[group(id = "rush")]
pub struct Args {
    /// Where the api is
    #[arg(long, env = "SECKILL_URL", default_value = "http://127.0.0.1:8080")]
    url: reqwest::Url,
    #[command(flatten)]
    crowd: Crowd,
    /// Print the report as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    tokens: TokenSettings,
}

pub async fn run(args: &Args) -> anyhow::Result<Verdict> {
    let (url, signer) = (args.url.as_str(), Signer::new(&args.tokens)?);
    let stop = signals::shutdown_on_signal()?;
    let outcome = if args.json {
        let shop = Shop::open(url, &signer, &args.crowd).await?;
        let outcome = sell(&args.crowd, shop, &signer, &stop).await?;
        say!("{:#}", outcome.to_json())?;
        outcome
    } else {
        rehearse(&args.crowd, url, &signer, &stop).await?
    };
    Ok(Verdict::good_if(outcome.is_sound()))
}

/// Runs the sale, waits for its confirmations, and prints what the buyers saw.
pub async fn rehearse(
    crowd: &Crowd,
    url: &str,
    signer: &Signer,
    stop: &CancellationToken,
) -> anyhow::Result<Outcome> {
    let shop = Shop::open(url, signer, crowd).await?;
    let (buyers, units, clicks) = (count(crowd.buyers), count(crowd.units), crowd.clicks().count());
    say!(
        "{buyers} buyers send {} requests for {units} units of the voucher {}.",
        count(clicks),
        shop.voucher
    )?;
    let outcome = sell(crowd, shop, signer, stop).await?;
    say!("\n{outcome}")?;
    Ok(outcome)
}

/// However the rehearsal ends, its voucher must not stay open to real buyers.
async fn sell(
    crowd: &Crowd,
    shop: Shop,
    signer: &Signer,
    stop: &CancellationToken,
) -> anyhow::Result<Outcome> {
    let shop = Arc::new(shop);
    let outcome = stop.run_until_cancelled(send_crowd(crowd, &shop, signer)).await;
    let outcome = outcome.unwrap_or_else(|| Err(anyhow!("interrupted")));
    let closed = if outcome.is_ok() { shop.close().await } else { shop.pause().await };
    let still_open = || format!("the voucher {} may still be on sale; pause it", shop.voucher);
    match closed {
        Ok(()) => outcome,
        Err(error) => Err(outcome.err().unwrap_or(error).context(still_open())),
    }
}

async fn send_crowd(crowd: &Crowd, shop: &Arc<Shop>, signer: &Signer) -> anyhow::Result<Outcome> {
    // It draws only on a terminal.
    let progress = ProgressBar::new(crowd.clicks().count() as u64)
        .with_style(ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} requests")?);

    let began = Instant::now();
    let mut outcome = Outcome::new(&shop.voucher, crowd)?;
    let click = |buyer| {
        let (shop, token) = (Arc::clone(shop), shop.token_of(buyer, signer));
        tokio::spawn(async move { (buyer, shop.buy(buyer, &token).await) })
    };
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
        outcome.record_draw(Drawing::watch(crowd, shop).await?);
    }
    outcome.confirmed_in = shop.await_confirmations().await?.then(|| began.elapsed());
    if crowd.redeem && outcome.confirmed_in.is_some() {
        outcome.checkout = Some(Checkout::run(crowd, shop, signer, outcome.orders()).await);
    }
    Ok(outcome)
}
