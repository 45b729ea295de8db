//! `seckill demo`: one whole sale on private servers, seen by the buyers, by Kafka and by the audit.

use std::{collections::HashSet, time::Duration};

use anyhow::{Context, bail};
use seckill_domain::{EventKind, Namespace, Topic};
use seckill_events::Kafka;
use seckill_rehearsal::{Crowd, rehearse};
use seckill_sandbox::{Scratch, Settings};
use tokio_util::sync::CancellationToken;

use crate::{
    audit,
    exit::Verdict,
    output::{count, say},
    private_servers,
    roles::{Roles, ServeArgs},
    servers::Servers,
    settings::settings_from,
    signals,
};

#[derive(Debug, clap::Args)]
#[group(id = "demo")]
pub struct Args {
    #[command(flatten)]
    crowd: Crowd,
}

pub async fn run(args: &Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let (interrupted, dir) = (signals::shutdown_on_signal()?, Scratch::new()?);
    let verdict =
        private_servers::run(dir.path(), namespace, &interrupted, async |mut variables| {
            variables.extend(
                ["SECKILL_LISTEN", "SECKILL_OPS_LISTEN"]
                    .map(|name| (name, "127.0.0.1:0".to_owned())),
            );
            let stop = interrupted.child_token();
            let running = Roles::from(settings_from::<ServeArgs>(&variables)?)
                .start(namespace, stop.clone())
                .await?;
            let sale = async {
                running.ready().await?;
                let url =
                    format!("http://{}", running.api_address.context("the api did not start")?);
                sell(&args.crowd, &url, &variables, namespace).await
            };
            let verdict = stop.run_until_cancelled(sale).await;
            stop.cancel();
            running.finish().await?;
            verdict.context("interrupted")?
        })
        .await?;
    if interrupted.is_cancelled() {
        bail!("interrupted");
    }
    Ok(verdict)
}

async fn sell(
    crowd: &Crowd,
    url: &str,
    variables: &Settings,
    namespace: &Namespace,
) -> anyhow::Result<Verdict> {
    let servers: Servers = settings_from(variables)?;
    let tokens = settings_from(variables)?;
    // An interruption ends the whole demo, together with its servers.
    let outcome = rehearse(crowd, &url.parse()?, &tokens, &CancellationToken::new()).await?;

    let kafka = Kafka::new(&servers.kafka, namespace)?;
    let mut seen = HashSet::new();
    // The last confirmations may still be on their way through the outbox.
    for _ in 0..50 {
        seen = confirmed_on(&kafka).await?;
        if seen.len() >= outcome.winners.len() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(200)).await;
    }
    let agree = seen == outcome.winners;
    let whose = if agree { "exactly the winners' orders" } else { "NOT the winners' orders" };
    let topic = kafka.topic(Topic::Orders);
    say!(
        "\nKafka\n  a separate consumer saw {} confirmed orders on {topic}: {whose}\n",
        count(seen.len())
    )?;

    let report = audit::examine(&servers, namespace, Default::default(), None).await?;
    say!("{report}")?;
    Ok(Verdict::good_if(outcome.is_sound() && agree && report.ok && report.skipped.is_empty()))
}

async fn confirmed_on(kafka: &Kafka) -> anyhow::Result<HashSet<String>> {
    let confirmed = EventKind::OrderConfirmed.as_str();
    let keys = kafka.read_all(Topic::Orders, move |message| {
        let key = message.key().filter(|_| message.event_type() == Some(confirmed))?;
        Some(String::from_utf8_lossy(key).into_owned())
    });
    Ok(keys.await?.into_iter().collect())
}
