//! Tells a process whether the stored schema is the one that it works with.

use seckill_schema::{VERSION, queries};
use tokio_postgres::error::SqlState;

use crate::{
    Error, Ledger,
    postgres::{rows, tx::TxSettings},
};

/// How the stored schema compares with the one that this build needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemaState {
    Missing,
    Older {
        found: i32,
        needed: i32,
    },
    /// The steps towards a later version may have been applied.
    Current,
    Newer {
        found: i32,
        needed: i32,
    },
}

impl Ledger {
    pub async fn schema_state(&self) -> Result<SchemaState, Error> {
        Ok(match self.schema_version().await? {
            0 => SchemaState::Missing,
            VERSION => SchemaState::Current,
            found @ ..VERSION => SchemaState::Older { found, needed: VERSION },
            found => {
                self.signals.superseded.notify_one();
                SchemaState::Newer { found, needed: VERSION }
            }
        })
    }

    /// Waits until a probe or a heartbeat of this process has found a newer schema.
    pub async fn superseded(&self) {
        self.signals.superseded.notified().await;
    }

    /// Prepares every statement, which proves that each fits the stored schema.
    pub async fn check_statements(&self) -> Result<(), Error> {
        let tx = self.begin(TxSettings::BROWSE).await?;
        for query in queries::ALL {
            tx.prepare(*query).await?;
        }
        tx.rollback().await
    }

    pub(super) async fn schema_version(&self) -> Result<i32, Error> {
        match self.read(TxSettings::QUICK, queries::SCHEMA_VERSION, &[]).await {
            Err(error) if error.has_state(&SqlState::UNDEFINED_TABLE) => Ok(0),
            found => rows::get(rows::only(&found?)?, "version"),
        }
    }
}
