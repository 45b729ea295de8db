//! `seckill migrate`: creates or upgrades the schema and the topics.

use std::{sync::Mutex, time::Duration};

use anyhow::Context;
use seckill_domain::Namespace;
use seckill_events::Kafka;
use seckill_ledger::{Ledger, SchemaState};

use crate::{exit::Verdict, output::say, servers};

#[derive(Debug, clap::Args)]
#[group(id = "migrate")]
pub struct Args {
    /// End an upgrade: switch the new abilities on and shut the earlier release out. Run it once
    /// every process is replaced. It cannot be undone
    #[arg(long)]
    finish: bool,
    #[command(flatten)]
    postgres: seckill_ledger::Settings,
    #[command(flatten)]
    kafka: seckill_events::Settings,
}

pub async fn run(args: &Args, namespace: &Namespace) -> anyhow::Result<Verdict> {
    let (ledger, kafka) =
        (Ledger::new(&args.postgres, namespace)?, Kafka::new(&args.kafka, namespace)?);
    for change in migrate(&ledger, &kafka, namespace, args.finish).await? {
        say!("{change}")?;
    }
    say!("The schema and the topics of {namespace} are up to date.")?;
    if !ledger.upgrade_is_finished().await? {
        say!(
            "The earlier release can still run. Replace its processes, and then run \
             `seckill migrate --finish`."
        )?;
    }
    Ok(Verdict::Good)
}

/// Does both steps of an upgrade at once, and returns a line for each thing that it changed.
pub async fn apply(
    postgres: &seckill_ledger::Settings,
    kafka: &seckill_events::Settings,
    namespace: &Namespace,
) -> anyhow::Result<Vec<String>> {
    let (ledger, kafka) = (Ledger::new(postgres, namespace)?, Kafka::new(kafka, namespace)?);
    migrate(&ledger, &kafka, namespace, true).await
}

async fn migrate(
    ledger: &Ledger,
    kafka: &Kafka,
    namespace: &Namespace,
    finish: bool,
) -> anyhow::Result<Vec<String>> {
    if let newer @ SchemaState::Newer { .. } = ledger.schema_state().await? {
        servers::require_current(newer, namespace)?;
    }
    let last_wait = Mutex::new("");
    let waiting = |step| {
        if last_wait.lock().is_ok_and(|mut last| std::mem::replace(&mut *last, step) != step) {
            eprintln!("Waiting for a lock at `{step}`. The sale goes on meanwhile.");
        }
    };
    let applied = ledger.migrate_reporting(waiting).await?.into_iter();
    let mut changes: Vec<_> =
        applied.map(|name| format!("Applied the migration {name}.")).collect();
    ledger
        .check_statements()
        .await
        .context("the stored schema is not the one that the migrations make")?;
    let topics = create_missing_topics(kafka).await?.into_iter();
    changes.extend(topics.map(|name| format!("Created the topic {name}.")));
    if finish && ledger.finish_upgrade().await? {
        changes
            .push("Finished the upgrade. The earlier release can neither start nor write.".into());
    }
    Ok(changes)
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
