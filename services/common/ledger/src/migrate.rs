//! Creates a namespace's tables, and upgrades them while the sale goes on.
//!
//! An upgrade has two steps. [`Ledger::migrate`] only adds to the schema, so the earlier release
//! keeps working and can still start. [`Ledger::finish_upgrade`] raises the schema's version, after
//! which the earlier release can no longer use it.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use seckill_domain::deadlines;
use seckill_schema::{MIGRATIONS, STEPS, Step, VERSION};
use tokio_postgres::error::SqlState;

use crate::{Error, Ledger, tx::Tx};

/// Building an index reads the whole table, and waits for a backup that is under way.
const STEP_TIMEOUT: Duration = Duration::from_secs(24 * 3_600);
/// An hour of tries, which outlasts a vacuum or another run of `migrate`.
const RETRIES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(500)).with_max_times(7_200);

/// `migrations` has the shape that release 0.1 gave it.
const RECORDS: &str = "
    CREATE TABLE IF NOT EXISTS migrations
        (version integer PRIMARY KEY, name varchar(255), applied_on varchar(255), checksum varchar(255));
    CREATE TABLE IF NOT EXISTS migration_steps
        (version integer, name text, applied_at timestamptz NOT NULL DEFAULT now(), PRIMARY KEY (version, name))";

impl Ledger {
    /// Applies what is missing and returns its names. A new installation is finished at once.
    pub async fn migrate(&self) -> Result<Vec<String>, Error> {
        self.migrate_reporting(|_| {}).await
    }

    /// The same, and tells `waiting` each time that it has to try again for a lock.
    pub async fn migrate_reporting(
        &self,
        waiting: impl Fn(&'static str),
    ) -> Result<Vec<String>, Error> {
        let migration = Migration::begin(self, waiting).await?;
        if migration.ledger.finished_version().await? == 0 {
            return migration.install().await;
        }
        let mut applied = Vec::new();
        for step in migration.ledger.missing_steps().await? {
            migration.apply(&step).await?;
            applied.push(format!("V{}/{}", step.version, step.name));
        }
        Ok(applied)
    }

    /// Ends an upgrade whose steps are all applied. Says whether it was still to be ended.
    pub async fn finish_upgrade(&self) -> Result<bool, Error> {
        let migration = Migration::begin(self, |_| {}).await?;
        if !migration.ledger.missing_steps().await?.is_empty() {
            return Err(Error::Migrate("some steps are missing; run `seckill migrate`".into()));
        }
        if migration.ledger.upgrade_is_finished().await? {
            return Ok(false);
        }
        migration.transact("finish the upgrade", &finish(VERSION)).await?;
        Ok(true)
    }
}

/// A session that holds the namespace's migration lock. The lock and the search path last as long
/// as the session, so this needs a direct connection to Postgres and not a pooler.
struct Migration<W> {
    session: Tx,
    /// Has a connection of its own, so that it can read while the session is open even if the
    /// caller's pool has only one.
    ledger: Ledger,
    waiting: W,
}

impl<W: Fn(&'static str)> Migration<W> {
    async fn begin(ledger: &Ledger, waiting: W) -> Result<Self, Error> {
        let session = ledger.connection(STEP_TIMEOUT).await?;
        let migration = Self { session, ledger: ledger.with_own_pool(1), waiting };
        let schema = &ledger.namespace;
        let settings = format!(
            "SET search_path = \"{schema}\"; SET statement_timeout = 0; SET lock_timeout = 0; \
             SET seckill.version = {VERSION}"
        );
        migration.session.run("set the session up", &settings).await?;
        // This waits in short tries. One long wait would hold a snapshot, and the run that has the
        // lock could not finish an index until that snapshot was gone.
        let lock = format!("SELECT pg_advisory_lock(hashtext('seckill migrate {schema}'))");
        migration.transact("take the turn to migrate", &lock).await?;
        // IF NOT EXISTS would ask for the right to create schemas even when there is one.
        let create = format!(
            "DO $$ BEGIN IF to_regnamespace('\"{schema}\"') IS NULL THEN CREATE SCHEMA \"{schema}\"; \
             END IF; END $$; {RECORDS}"
        );
        migration.transact("create the schema", &create).await?;
        Ok(migration)
    }

    /// Makes everything in one transaction, so that a half-made schema never passes for an older one.
    async fn install(&self) -> Result<Vec<String>, Error> {
        let mut statements = Vec::new();
        for version in 1..=VERSION {
            for step in STEPS.iter().filter(|step| step.version == version) {
                statements.extend([step.sql.replace(" CONCURRENTLY", ""), record(step)]);
            }
            statements.push(finish(version));
        }
        self.transact("create the tables", &statements.join(";\n")).await?;
        Ok(MIGRATIONS.iter().map(|(name, _)| (*name).to_owned()).collect())
    }

    async fn apply(&self, step: &Step) -> Result<(), Error> {
        if !step.builds_index() {
            return self.transact(step.name, &format!("{};\n{}", step.sql, record(step))).await;
        }
        // A build that was interrupted has left an invalid index. Neither statement blocks a writer.
        let clear = format!("DROP INDEX CONCURRENTLY IF EXISTS {}", step.name);
        self.session.run(step.name, &clear).await?;
        self.session.run(step.name, step.sql).await?;
        self.transact(step.name, &record(step)).await
    }

    /// Runs `sql` as one transaction, and retries it while it times out on a lock.
    async fn transact(&self, operation: &'static str, sql: &str) -> Result<(), Error> {
        // The statements of one message are one transaction, which an error rolls back.
        let sql = format!(
            "SET LOCAL lock_timeout = {};\n{sql}",
            deadlines::MIGRATION_LOCK_TRY.as_millis()
        );
        (|| self.session.run(operation, &sql))
            .retry(RETRIES)
            .when(|error| error.has_state(&SqlState::LOCK_NOT_AVAILABLE))
            .notify(|_, _| (self.waiting)(operation))
            .await
    }
}

fn record(Step { version, name, .. }: &Step) -> String {
    format!("INSERT INTO migration_steps (version, name) VALUES ({version}, '{name}')")
}

fn finish(version: i32) -> String {
    let (name, sql) = MIGRATIONS[version as usize - 1];
    format!(
        "{sql};\nINSERT INTO migrations (version, name, applied_on) VALUES ({version}, '{name}', now())"
    )
}
