//! The settings that the roles check too, and whether each server can do its work just now.

use seckill_events::Kafka;
use seckill_ledger::{Findings, Ledger, SchemaState};
use seckill_telemetry::chain;

use crate::Faults;

pub(crate) async fn postgres(ledger: &Ledger, schema: SchemaState) -> Faults {
    let Findings { refusal, warnings } = ledger.findings().await?;
    let mut faults: Vec<_> = refusal.iter().map(ToString::to_string).chain(warnings).collect();
    faults.extend(match schema {
        SchemaState::Current => ledger.probe().await.err().map(|error| chain(&error)),
        SchemaState::Missing => Some("the schema is missing; run `seckill migrate`".into()),
        SchemaState::Older { .. } => {
            Some("the schema is an earlier release's; run `seckill migrate`".into())
        }
        SchemaState::Newer { .. } => {
            Some("the schema is a later release's; upgrade seckill".into())
        }
    });
    Ok(faults)
}

pub(crate) async fn kafka(kafka: &Kafka) -> Faults<seckill_events::Error> {
    let mut faults = kafka.findings().await?;
    let led = kafka.inspector()?.progress().await.and_then(|progress| progress.require_complete());
    faults.extend(led.err().map(|error| chain(&error)));
    Ok(faults)
}
