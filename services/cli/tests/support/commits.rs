//! Commits that wait for a synchronous standby, and the ways in which that wait can be interrupted.

use seckill_sandbox::Postgres;
use tokio_postgres::{Client, NoTls};

const WAITING: &str = "pg_stat_activity activity \
    WHERE wait_event = 'SyncRep' AND backend_type = 'client backend'";

/// After each of these the commit is visible on the primary, although no standby has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interruption {
    /// `pg_cancel_backend`: the client hears a warning, and that its COMMIT succeeded.
    Cancel,
    /// `pg_terminate_backend`: the client loses its connection.
    Terminate,
    Restart,
}

/// A view of one server's waiting commits.
pub struct WaitingCommits<'a> {
    server: &'a Postgres,
    client: Client,
}

impl<'a> WaitingCommits<'a> {
    pub async fn on(server: &'a Postgres) -> Self {
        let (client, connection) = tokio_postgres::connect(&server.url(), NoTls).await.unwrap();
        tokio::spawn(connection);
        Self { server, client }
    }

    pub async fn count(&self) -> i64 {
        self.count_of("*", "true").await
    }

    /// Whether one of them has written to `table`. Any other is terminated, since it may hold a lock
    /// that the awaited one needs.
    pub async fn has_write_to(&self, table: &str) -> bool {
        let wrote = format!(
            "EXISTS (SELECT FROM pg_locks JOIN pg_class ON pg_class.oid = relation \
             WHERE pid = activity.pid AND relname = '{table}' AND mode = 'RowExclusiveLock')"
        );
        self.count_of("pg_terminate_backend(pid)", &format!("NOT {wrote}")).await;
        self.count_of("*", &wrote).await > 0
    }

    /// Interrupts them all.
    pub async fn interrupt(&mut self, how: Interruption) {
        let signal = match how {
            Interruption::Cancel => "pg_cancel_backend(pid)",
            Interruption::Terminate => "pg_terminate_backend(pid)",
            Interruption::Restart => {
                self.server.restart().await.unwrap();
                *self = Self::on(self.server).await;
                return;
            }
        };
        self.count_of(signal, "true").await;
    }

    async fn count_of(&self, expression: &str, condition: &str) -> i64 {
        let sql = format!("SELECT count({expression}) FROM {WAITING} AND {condition}");
        self.client.query_one(&sql, &[]).await.unwrap().get(0)
    }
}
