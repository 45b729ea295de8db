//! `seckill migrate`: creates or upgrades the schema and the topics.

use std::time::Duration;

use anyhow::Context;
use seckill_domain::Namespace;
use seckill_events::Kafka;
use seckill_ledger::{Ledger, SchemaState};

use crate::{exit::Verdict, output::say, servers};

#[derive(Debug, clap::Args)]
#[group(id = "migrate")]
pub struct Args {
    #[command(flatten)]
    postgres: seckill_ledger::Settings,
    #[command(flatten)]
    kafka: seckill_events::Settings,
}

pub async fn run(args: &Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let changes = apply(&args.postgres, &args.kafka, namespace).await?;
    changes.iter().try_for_each(|change| say!("{change}"))?;
    say!("The schema and the topics of {namespace} are up to date.")?;
    Ok(Verdict::Good)
}

/// Returns a line for each thing that it changed.
pub async fn apply(
    postgres: &seckill_ledger::Settings,
    kafka: &seckill_events::Settings,
    namespace: &Namespace,
) -> anyhow::Result<Vec<String>> {
    let (ledger, kafka) = (Ledger::new(postgres, namespace)?, Kafka::new(kafka, namespace)?);
    if let newer @ SchemaState::Newer { .. } = ledger.schema_state().await? {
        servers::require_current(newer, namespace)?;
    }
    let migrations =
        ledger.migrate().await?.into_iter().map(|name| format!("Applied the migration {name}."));
    ledger
        .check_statements()
        .await
        .context("the stored schema is not the one that the migrations make")?;

    // A login that may not create topics can still migrate once someone else has made them.
    let inspector = kafka.inspector()?;
    let missing = inspector.missing_topics().await?;
    let topics =
        if missing.is_empty() { Vec::new() } else { kafka.create_topics(&missing).await? };
    // The brokers learn of a topic a moment after it is made.
    for _ in 0..50 {
        if inspector.missing_topics().await?.is_empty() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    Ok(migrations
        .chain(topics.into_iter().map(|name| format!("Created the topic {name}.")))
        .collect())
}
