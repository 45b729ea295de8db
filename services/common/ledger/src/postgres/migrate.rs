//! Creates a namespace's tables, or takes them over from any earlier release.
//!
//! The steps of all the missing versions come first, each in a transaction of its own, and the old
//! release goes on selling. One last transaction then stops the sale, runs every version's switch and
//! shuts the old release out. So a run that ends before that has changed nothing for the old release.

use std::time::Duration;

use backon::{ConstantBuilder, Retryable};
use seckill_domain::deadlines;
use seckill_schema::{
    migrations::{HAND_OVER, Migration, RECORDS, STOP_THE_SALE},
    queries,
};
use tokio_postgres::error::SqlState;

use crate::{
    Error, Ledger,
    postgres::{rows, tx::Tx},
};

/// Building an index reads the whole table, and waits for a backup that is under way.
const STEP_TIMEOUT: Duration = Duration::from_secs(24 * 3_600);
/// An hour of tries, which outlasts a backup or another run of `migrate`.
const RETRIES: ConstantBuilder =
    ConstantBuilder::new().with_delay(Duration::from_millis(500)).with_max_times(7_200);

/// What a migration has to tell while it runs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    /// The operation has to try again for a lock.
    Waiting(&'static str),
    Applied {
        version: i32,
        step: &'static str,
    },
    /// `from` is 0 for a new installation.
    Switched {
        from: i32,
        to: i32,
    },
}

impl Ledger {
    /// Brings the schema to the last of `migrations`, whose first is version 1.
    pub async fn migrate(
        &self,
        migrations: &[Migration],
        report: impl Fn(Progress),
    ) -> Result<(), Error> {
        let session = Session::begin(self, &report).await?;
        // The caller's pool may have no second connection.
        let from = self.with_own_pool(1).schema_version().await?;
        let missing = (1..).zip(migrations).skip(from as usize);
        let Some((to, _)) = missing.clone().last() else { return Ok(()) };

        let applied = session.tx.query(queries::SCHEMA_STEPS, &[]).await?;
        let applied: Vec<(i32, String)> =
            rows::each(&applied, |row| Ok((rows::get(row, "version")?, rows::get(row, "name")?)))?;
        let mut switch = Vec::from_iter((from > 0).then(|| STOP_THE_SALE.to_owned()));
        for (version, migration) in missing {
            for (step, sql) in migration.steps() {
                let record = format!(
                    "INSERT INTO migration_steps (version, name) VALUES ({version}, '{step}')"
                );
                if from == 0 {
                    // All in one transaction, so that a half-made schema never passes for an older one.
                    switch.extend([sql.replace(" CONCURRENTLY", ""), record]);
                } else if !applied.contains(&(version, step.to_owned())) {
                    session.apply(step, sql, &record).await?;
                    report(Progress::Applied { version, step });
                }
            }
            let name = migration.name;
            switch.push(migration.switch().to_owned());
            switch.push(format!("INSERT INTO migrations VALUES ({version}, '{name}', now())"));
        }
        switch.push(HAND_OVER.to_owned());
        session.transact("switch", &switch.join("\n;")).await?;
        report(Progress::Switched { from, to });
        Ok(())
    }
}

/// Holds the namespace's migration lock. The lock and the search path last as long as the session,
/// so this needs a direct connection to Postgres and not a pooler.
struct Session<R> {
    tx: Tx,
    report: R,
}

impl<R: Fn(Progress)> Session<R> {
    async fn begin(ledger: &Ledger, report: R) -> Result<Self, Error> {
        let session = Self { tx: ledger.connection(STEP_TIMEOUT).await?, report };
        let (schema, frozen_ms) = (&ledger.namespace, deadlines::FROZEN_CLIENT.as_millis());
        // The last two free the locks of a run that is frozen or killed.
        let settings = format!(
            "SET search_path = \"{schema}\"; SET statement_timeout = 0; SET lock_timeout = 0; SET jit = off; \
             SET idle_in_transaction_session_timeout = {frozen_ms}; SET client_connection_check_interval = 100"
        );
        session.tx.run("set the session up", &settings).await?;
        // This waits in short tries. One long wait would hold a snapshot, and the run that has the
        // lock could not finish an index until that snapshot was gone.
        let lock = format!("SELECT pg_advisory_lock(hashtext('seckill migrate {schema}'))");
        session.transact("take the turn to migrate", &lock).await?;
        // IF NOT EXISTS would ask for the right to create schemas even when there is one.
        let create = format!(
            "DO $$ BEGIN IF to_regnamespace('\"{schema}\"') IS NULL THEN CREATE SCHEMA \"{schema}\"; \
             END IF; END $$; {RECORDS}"
        );
        session.transact("create the schema", &create).await?;
        Ok(session)
    }

    async fn apply(&self, step: &'static str, sql: &str, record: &str) -> Result<(), Error> {
        if sql.contains("COMMIT;") {
            // It commits its work in parts, and skips those that are done when it runs again.
            self.retrying(step, || self.tx.run(step, sql)).await?;
            return self.transact(step, record).await;
        }
        if !sql.contains("INDEX CONCURRENTLY") {
            return self.transact(step, &format!("{sql}\n;{record}")).await;
        }
        // A build that was interrupted has left an invalid index, which has the step's name. Neither
        // statement blocks a writer.
        self.tx.run(step, &format!("DROP INDEX CONCURRENTLY IF EXISTS {step}")).await?;
        self.tx.run(step, sql).await?;
        self.transact(step, record).await
    }

    /// Runs `sql` as one transaction, and tries again while it cannot get a lock. The commit is a
    /// message of its own, so that Postgres does not finish the work of a run that has been killed.
    async fn transact(&self, operation: &'static str, sql: &str) -> Result<(), Error> {
        let lock_ms = deadlines::MIGRATION_LOCK_TRY.as_millis();
        let sql = format!("BEGIN; SET LOCAL lock_timeout = {lock_ms};\n{sql}");
        let attempt = || async {
            let result = self.tx.run(operation, &sql).await;
            let ended = self.tx.run(operation, if result.is_ok() { "COMMIT" } else { "ROLLBACK" });
            let ended = ended.await;
            result.and(ended)
        };
        self.retrying(operation, attempt).await
    }

    async fn retrying<F: Future<Output = Result<(), Error>>>(
        &self,
        operation: &'static str,
        attempt: impl FnMut() -> F,
    ) -> Result<(), Error> {
        let lock_errors = [SqlState::LOCK_NOT_AVAILABLE, SqlState::T_R_DEADLOCK_DETECTED];
        attempt
            .retry(RETRIES)
            .when(|error| lock_errors.iter().any(|state| error.has_state(state)))
            .notify(|_, _| (self.report)(Progress::Waiting(operation)))
            .await
    }
}
