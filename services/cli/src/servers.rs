//! The settings of the three servers, and the check that the stored schema is this release's.

use anyhow::bail;
use seckill_domain::Namespace;
use seckill_ledger::{Ledger, SchemaState};

#[derive(Debug, Clone, clap::Args)]
pub struct Servers {
    #[command(flatten)]
    pub postgres: seckill_ledger::Settings,
    #[command(flatten)]
    pub redis: seckill_stock::Settings,
    #[command(flatten)]
    pub kafka: seckill_events::Settings,
}

/// Opens the ledger for a tool. If Postgres is down, a tool fails at once, while a role would wait.
pub async fn open_ledger(
    settings: &seckill_ledger::Settings,
    namespace: &Namespace,
) -> anyhow::Result<Ledger> {
    let ledger = Ledger::for_reading(settings, namespace)?;
    require_current(ledger.schema_state().await?, namespace)?;
    Ok(ledger)
}

pub fn require_current(state: SchemaState, namespace: &Namespace) -> anyhow::Result<()> {
    match state {
        SchemaState::Current => Ok(()),
        SchemaState::Missing => bail!(
            "the schema {namespace} is missing from this database; run `seckill migrate`, \
             or check SECKILL_NAMESPACE and SECKILL_DATABASE_URL"
        ),
        SchemaState::Older { found, needed } => {
            bail!(
                "the schema {namespace} is at version {found} and this release needs {needed}; run `seckill migrate`"
            )
        }
        SchemaState::Newer { found, needed } => bail!(
            "the schema {namespace} is at version {found}, newer than the {needed} that this release knows; \
             upgrade seckill"
        ),
    }
}
