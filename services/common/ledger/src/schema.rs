//! Tells a role whether it can use the stored schema, and how far an upgrade has got.

use std::sync::atomic::Ordering::Relaxed;

use seckill_schema::{
    STEPS, Step, VERSION,
    queries::{self, Query},
};
use tokio_postgres::{Row, error::SqlState};

use crate::{
    Error, Ledger, rows,
    tx::{Params, TxSettings},
};

/// How the stored schema compares with the one that this build needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemaState {
    Missing,
    Older {
        found: usize,
        needed: usize,
    },
    /// It has all that this build needs. The upgrade to it may be unfinished, and one to the next
    /// version may have begun.
    Current,
    Newer {
        found: usize,
        needed: usize,
    },
}

impl Ledger {
    pub async fn schema_state(&self) -> Result<SchemaState, Error> {
        let version = self.finished_version().await?;
        let (found, needed) = (version.unsigned_abs() as usize, VERSION as usize);
        Ok(match version {
            0 => SchemaState::Missing,
            _ if found > needed => SchemaState::Newer { found, needed },
            _ if found + 1 < needed || !self.missing_steps().await?.is_empty() => {
                SchemaState::Older { found, needed }
            }
            _ => SchemaState::Current,
        })
    }

    /// Whether `migrate --finish` has shut the earlier release out. What that release would mishandle
    /// must stay switched off until then.
    pub async fn upgrade_is_finished(&self) -> Result<bool, Error> {
        if !self.upgraded.load(Relaxed) && self.finished_version().await? >= VERSION {
            self.upgraded.store(true, Relaxed);
        }
        Ok(self.upgraded.load(Relaxed))
    }

    /// Prepares every statement, which proves that each fits the stored schema.
    pub async fn check_statements(&self) -> Result<(), Error> {
        let tx = self.begin(TxSettings::BROWSE).await?;
        for query in queries::ALL {
            tx.prepare(*query).await?;
        }
        tx.rollback().await
    }

    pub(crate) async fn finished_version(&self) -> Result<i32, Error> {
        let found = self.read_if_table_exists(queries::SCHEMA_VERSION, &[]).await?;
        found.first().map_or(Ok(0), |row| rows::get(row, "version"))
    }

    pub(crate) async fn missing_steps(&self) -> Result<Vec<Step>, Error> {
        let found = self.read_if_table_exists(queries::SCHEMA_STEPS, &[&VERSION]).await?;
        let applied: Vec<String> = rows::each(&found, |row| rows::get(row, "name"))?;
        let is_missing = |step: &&Step| !applied.iter().any(|name| name == step.name);
        Ok(STEPS.iter().filter(is_missing).copied().collect())
    }

    async fn read_if_table_exists(
        &self,
        query: Query,
        params: Params<'_>,
    ) -> Result<Vec<Row>, Error> {
        match self.read(TxSettings::QUICK, query, params).await {
            Err(error) if error.has_state(&SqlState::UNDEFINED_TABLE) => Ok(Vec::new()),
            result => result,
        }
    }
}
