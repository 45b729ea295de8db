//! Postgres's own client programs, logged in to a private server.

use tokio::process::Command;

use super::Postgres;
use crate::Error;
use crate::process::ask;

impl Postgres {
    /// Runs one statement with `psql`, and returns what that prints: a line for each row.
    pub async fn sql(&self, statement: &str) -> Result<String, Error> {
        self.run_client("psql", &["--no-psqlrc", "--no-align", "--tuples-only", "-c", statement])
            .await
    }

    /// Runs a program such as `pg_dump` against this server, and returns its output.
    pub async fn run_client(&self, program: &str, arguments: &[&str]) -> Result<String, Error> {
        let mut command = Command::new(self.bin.join(program));
        ask(command.env_clear().envs(self.login_variables()).args(arguments)).await
    }

    /// Variables, unlike arguments, are hidden from the machine's other users.
    pub(super) fn login_variables(&self) -> [(&'static str, String); 5] {
        [
            ("PGHOST", self.address().ip().to_string()),
            ("PGPORT", self.port.number().to_string()),
            ("PGUSER", "seckill".to_owned()),
            ("PGPASSWORD", self.password.clone()),
            ("PGDATABASE", "postgres".to_owned()),
        ]
    }
}
