//! `seckill dlq`: the messages that the consumer could not apply, and the events that Kafka refused.

use std::collections::BTreeMap;

use seckill_consumer::replay::{self, Replayed};
use seckill_domain::Namespace;
use seckill_events::{DeadLetter, Kafka, Reason};
use seckill_ledger::{Ledger, ParkedEvent};

use crate::{
    exit::Verdict,
    output::{count, printable, say},
    servers,
};

/// The reason under which parked outbox rows are listed.
const PARKED: &str = "parked";

#[derive(Debug, clap::Subcommand)]
pub enum Command {
    /// Show what is still unapplied or unpublished, grouped by reason
    List {
        /// Show each reason's first N
        #[arg(long, default_value_t = 20, value_name = "N")]
        limit: usize,
        #[command(flatten)]
        selection: Selection,
    },
    /// Try all or some again. Safe to repeat
    #[command(
        after_help = "Examples:\n  seckill dlq replay --dry-run\n  seckill dlq replay --reason out_of_stock\n  seckill dlq replay --id 3:1041 --id outbox:77"
    )]
    Replay {
        /// Say what would happen, and change nothing
        #[arg(long)]
        dry_run: bool,
        #[command(flatten)]
        selection: Selection,
    },
}

#[derive(Debug, clap::Args)]
pub struct Selection {
    /// Only those with this reason
    #[arg(long, value_parser = Reason::ALL.map(Reason::as_str).into_iter().chain([PARKED]).collect::<Vec<_>>())]
    reason: Option<String>,
    /// Only this one, by the id that `dlq list` shows. Repeat it for more
    #[arg(long)]
    id: Vec<String>,
    #[command(flatten)]
    postgres: seckill_ledger::Settings,
    #[command(flatten)]
    kafka: seckill_events::Settings,
}

struct Selected {
    ledger: Ledger,
    letters: Vec<DeadLetter>,
    parked: Vec<ParkedEvent>,
}

pub async fn run(command: &Command, namespace: &Namespace) -> anyhow::Result<Verdict> {
    match command {
        Command::List { limit, selection } => list(&selection.read(namespace).await?, *limit),
        Command::Replay { dry_run, selection } => {
            replay(&selection.read(namespace).await?, *dry_run).await
        }
    }
}

fn parked_id(event: &ParkedEvent) -> String {
    format!("outbox:{}", event.id)
}

impl Selection {
    async fn read(&self, namespace: &Namespace) -> anyhow::Result<Selected> {
        let kafka = Kafka::new(&self.kafka, namespace)?;
        let ledger = servers::open_ledger(&self.postgres, namespace).await?;
        let (mut letters, mut parked) =
            (replay::open_letters(&ledger, &kafka).await?, ledger.parked_events().await?);
        let wants = |id: &String, reason: &str| {
            (self.id.is_empty() || self.id.contains(id))
                && self.reason.as_ref().is_none_or(|wanted| wanted == reason)
        };
        letters.retain(|letter| wants(&letter.origin, letter.fault.reason.as_str()));
        parked.retain(|event| wants(&parked_id(event), PARKED));
        for id in &self.id {
            if !letters.iter().any(|letter| letter.origin == *id)
                && !parked.iter().any(|event| parked_id(event) == *id)
            {
                say!("{}: not listed; it has been applied, or there never was one", printable(id))?;
            }
        }
        Ok(Selected { ledger, letters, parked })
    }
}

fn list(Selected { letters, parked, .. }: &Selected, limit: usize) -> anyhow::Result<Verdict> {
    let mut groups: BTreeMap<&str, Vec<String>> = BTreeMap::new();
    for DeadLetter { origin, key, fault, .. } in letters {
        let key = key.as_deref().unwrap_or("(no key)");
        groups
            .entry(fault.reason.as_str())
            .or_default()
            .push(format!("{origin}  {key}  {}", fault.detail));
    }
    for event @ ParkedEvent { event_type, key, reason, .. } in parked {
        groups
            .entry(PARKED)
            .or_default()
            .push(format!("{}  {key}  {event_type}: {reason}", parked_id(event)));
    }
    if groups.is_empty() {
        say!("No dead letters and no parked events.")?;
    }
    for (reason, lines) in groups {
        say!("{reason}: {}", count(lines.len()))?;
        lines.iter().take(limit).try_for_each(|line| say!("  {}", printable(line)))?;
        if lines.len() > limit {
            say!("  and {} more; raise --limit to see them", count(lines.len() - limit))?;
        }
    }
    Ok(Verdict::Good)
}

async fn replay(
    Selected { ledger, letters, parked }: &Selected,
    dry_run: bool,
) -> anyhow::Result<Verdict> {
    let (mut applied, mut still_dead) = (0_u64, 0_u64);
    for (letter, result) in letters.iter().zip(replay::replay(ledger, letters, dry_run).await?) {
        let outcome = match result {
            Replayed::Applied => {
                applied += 1;
                if dry_run { "would be applied" } else { "applied" }.to_owned()
            }
            Replayed::AlreadyApplied => "already applied".to_owned(),
            Replayed::StillFaulty(fault) => {
                still_dead += 1;
                format!("still {}: {}", fault.reason.as_str(), fault.detail)
            }
        };
        say!("{}", printable(&format!("{}: {outcome}", letter.origin)))?;
    }
    if !dry_run && !parked.is_empty() {
        ledger.unpark(&parked.iter().map(|event| event.id).collect::<Vec<_>>()).await?;
    }
    let (applied, still, handed) = (count(applied), count(still_dead), count(parked.len()));
    let lead = if dry_run { "Nothing was changed. A replay would end with: " } else { "" };
    say!("{lead}{applied} applied, {still} still dead, {handed} handed back to the relay.")?;
    Ok(Verdict::good_if(still_dead == 0))
}
