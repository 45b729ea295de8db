//! `seckill dlq`: the messages that the consumer could not apply, and the events that Kafka refused.

use std::collections::BTreeMap;

use anyhow::bail;
use seckill_consumer::replay::{self, Replayed};
use seckill_domain::Namespace;
use seckill_events::{DeadLetter, Kafka, Reason};
use seckill_ledger::{Ledger, ParkedEvent};

use crate::{
    exit::{UsageError, Verdict},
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
    /// Drop dead letters that can never be applied: the malformed ones, or those selected
    #[command(
        after_help = "Examples:\n  seckill dlq discard\n  seckill dlq discard --reason unbacked --dry-run\n  seckill dlq discard --id 3:1041"
    )]
    Discard {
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
    kafka: Kafka,
    letters: Vec<DeadLetter>,
    parked: Vec<ParkedEvent>,
}

pub async fn run(command: &Command, namespace: &Namespace) -> anyhow::Result<Verdict> {
    match command {
        Command::List { limit, selection } => list(&selection.read(namespace).await?, *limit),
        Command::Replay { dry_run, selection } => {
            replay(&selection.read(namespace).await?, *dry_run).await
        }
        Command::Discard { dry_run, selection } => {
            discard(selection.read_to_discard(namespace).await?, *dry_run).await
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
            (kafka.dead_letters().await?, ledger.parked_events().await?);
        let unknown = self.id.iter().filter(|id| !has_id(&letters, &parked, id));
        let unknown: Vec<_> = unknown.map(|id| printable(id)).collect();
        if !unknown.is_empty() {
            bail!(UsageError(format!(
                "no dead letter or parked event has the id {}; see `seckill dlq list`",
                unknown.join(", ")
            )));
        }

        letters.retain(|letter| !letter.is_discarded());
        let mut letters = replay::keep_open(&ledger, letters).await?;
        for id in self.id.iter().filter(|id| !has_id(&letters, &parked, id)) {
            say!("{}: not listed; it has been applied or discarded", printable(id))?;
        }
        let wants = |id: &String, reason: &str| {
            (self.id.is_empty() || self.id.contains(id))
                && self.reason.as_ref().is_none_or(|wanted| wanted == reason)
        };
        letters.retain(|letter| wants(&letter.origin, letter.fault.reason.as_str()));
        parked.retain(|event| wants(&parked_id(event), PARKED));
        Ok(Selected { ledger, kafka, letters, parked })
    }

    /// With nothing selected, it takes only what no upgrade or repair could ever apply.
    async fn read_to_discard(&self, namespace: &Namespace) -> anyhow::Result<Selected> {
        let mut selected = self.read(namespace).await?;
        if self.id.is_empty() && self.reason.is_none() {
            selected.letters.retain(|letter| letter.fault.reason == Reason::Malformed);
        } else if !selected.parked.is_empty() || self.reason.as_deref() == Some(PARKED) {
            bail!(UsageError(
                "a parked event cannot be discarded, since every change is published; mend the \
                 topic and run `seckill dlq replay --reason parked`"
                    .into()
            ));
        }
        Ok(selected)
    }
}

fn has_id(letters: &[DeadLetter], parked: &[ParkedEvent], id: &str) -> bool {
    letters.iter().any(|letter| letter.origin == id)
        || parked.iter().any(|event| parked_id(event) == id)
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
    Selected { ledger, letters, parked, .. }: &Selected,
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

/// A letter that a replay would apply is kept, whatever was selected.
async fn discard(
    Selected { ledger, kafka, letters, .. }: Selected,
    dry_run: bool,
) -> anyhow::Result<Verdict> {
    let rehearsed = replay::replay(&ledger, &letters, true).await?;
    let (mut hopeless, mut kept) = (Vec::new(), 0_u64);
    for (letter, result) in letters.into_iter().zip(rehearsed) {
        if result == Replayed::Applied {
            kept += 1;
            say!("{}: kept, since a replay would apply it", printable(&letter.origin))?;
        } else {
            hopeless.push(letter);
        }
    }
    if !dry_run {
        kafka.discard(&hopeless).await?;
    }
    let outcome = if dry_run { "would be discarded" } else { "discarded" };
    for letter in &hopeless {
        say!("{}: {outcome}", printable(&letter.origin))?;
    }
    let lead = if dry_run { "Nothing was changed. A discard would end with: " } else { "" };
    say!("{lead}{} discarded, {} kept.", count(hopeless.len()), count(kept))?;
    Ok(Verdict::good_if(kept == 0))
}
