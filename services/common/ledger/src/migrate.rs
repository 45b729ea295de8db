//! Creates and upgrades a namespace's tables, and tells a role whether it can use them.

use std::{cmp::Ordering, time::Duration};

use refinery::{Migration, Runner};
use seckill_schema::{MIGRATIONS, queries};
use tokio_postgres::error::SqlState;

use crate::{Error, Ledger, rows, tx::Pace};

/// How long a migration waits for another one that is running.
const WAIT_FOR_OTHER_MIGRATION: Duration = Duration::from_secs(3_600);
const HISTORY: &str = "migrations";

/// How the stored schema compares with the one that this build needs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SchemaState {
    Missing,
    Older { found: usize, needed: usize },
    Current,
    Newer { found: usize, needed: usize },
}

impl Ledger {
    /// Applies the missing migrations in one transaction and returns their names. The lock that
    /// makes two runs take turns belongs to the session, so this needs a direct connection.
    pub async fn migrate(&self) -> Result<Vec<String>, Error> {
        let failed = |error| Error::Migrate(Box::new(error));
        let migrations = MIGRATIONS.iter().map(|(name, sql)| Migration::unapplied(name, sql));
        let mut runner = Runner::new(&migrations.collect::<Result<Vec<_>, _>>().map_err(failed)?);
        runner.set_migration_table_name(HISTORY);

        // The connection is closed when this ends, and takes the lock and the path with it.
        let mut session = self.connection(WAIT_FOR_OTHER_MIGRATION).await?;
        let schema = &self.namespace;
        let lock = format!("SELECT pg_advisory_lock(hashtext('seckill migrate {schema}'))");
        session.run("lock the schema", &lock).await?;
        // IF NOT EXISTS would ask for the right to create schemas even when there is one.
        let create = format!(
            "DO $$ BEGIN IF to_regnamespace('\"{schema}\"') IS NULL THEN CREATE SCHEMA \"{schema}\"; \
             END IF; END $$; SET search_path = \"{schema}\""
        );
        session.run("create the schema", &create).await?;
        let report =
            runner.set_grouped(true).run_async(session.client_mut()).await.map_err(failed)?;
        Ok(report.applied_migrations().iter().map(Migration::to_string).collect())
    }

    pub async fn schema_state(&self) -> Result<SchemaState, Error> {
        let found = match self.read(Pace::QUICK, queries::SCHEMA_VERSION, &[]).await {
            Ok(found) => rows::get::<i32>(rows::only(&found)?, "version")?.unsigned_abs() as usize,
            Err(Error::Statement { source, .. })
                if source.code() == Some(&SqlState::UNDEFINED_TABLE) =>
            {
                0
            }
            Err(error) => return Err(error),
        };
        let needed = MIGRATIONS.len();
        Ok(match found.cmp(&needed) {
            _ if found == 0 => SchemaState::Missing,
            Ordering::Less => SchemaState::Older { found, needed },
            Ordering::Equal => SchemaState::Current,
            Ordering::Greater => SchemaState::Newer { found, needed },
        })
    }

    /// Fails unless Postgres answers and has the tables. A schema that has become newer is no failure,
    /// so that the old roles go on while an upgrade replaces them.
    pub async fn probe(&self) -> Result<(), Error> {
        self.read(Pace::QUICK, queries::SCHEMA_VERSION, &[]).await.map(drop)
    }

    /// Prepares every statement, which proves that each fits the stored schema.
    pub async fn check_statements(&self) -> Result<(), Error> {
        let tx = self.begin(Pace::BROWSE).await?;
        for query in queries::ALL {
            tx.prepare(*query).await?;
        }
        tx.rollback().await
    }
}
