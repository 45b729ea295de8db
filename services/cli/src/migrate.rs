//! `seckill migrate`: creates or upgrades the topics and the schema.

use std::{sync::Mutex, time::Duration};

use anyhow::Context;
use seckill_domain::Namespace;
use seckill_events::Kafka;
use seckill_ledger::{Ledger, Progress, SchemaState};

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
    // A reader who has gone is no reason to stop half way.
    apply(&args.postgres, &args.kafka, namespace, |change| drop(say!("{change}"))).await?;
    say!("The schema and the topics of {namespace} are up to date.")?;
    Ok(Verdict::Good)
}

/// Gives `changed` a line for each change, as soon as it is made.
pub async fn apply(
    postgres: &seckill_ledger::Settings,
    kafka: &seckill_events::Settings,
    namespace: &Namespace,
    changed: impl Fn(String),
) -> anyhow::Result<()> {
    let (ledger, kafka) = (Ledger::new(postgres, namespace)?, Kafka::new(kafka, namespace)?);
    ledger.findings().await?.refusal.map_or(Ok(()), Err)?;
    if let newer @ SchemaState::Newer { .. } = ledger.schema_state().await? {
        servers::require_current(newer, namespace)?;
    }
    // The topics come first, so that nothing is left to fail once the old release has been shut out.
    for topic in create_missing_topics(&kafka).await? {
        changed(format!("Created the topic {topic}."));
    }
    let last_wait = Mutex::new("");
    let report = |progress| match progress {
        Progress::Waiting(step) => {
            if last_wait.lock().is_ok_and(|mut last| std::mem::replace(&mut *last, step) != step) {
                eprintln!("Waiting for a lock at `{step}`. The sale goes on meanwhile.");
            }
        }
        Progress::Applied { version, step } => {
            changed(format!("Applied the migration V{version}/{step}."));
        }
        Progress::Switched { from: 0, to } => changed(format!("Created the schema, version {to}.")),
        Progress::Switched { from, to } => changed(format!(
            "Switched the schema from version {from} to {to}. The earlier release can no longer \
             write, so stop its processes."
        )),
    };
    ledger.migrate(seckill_schema::migrations::ALL, report).await?;
    let checked = ledger.check_statements().await;
    checked.context("the stored schema is not the one that the migrations make")
}

async fn create_missing_topics(kafka: &Kafka) -> anyhow::Result<Vec<String>> {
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
    Ok(topics)
}
