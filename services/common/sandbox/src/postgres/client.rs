//! Postgres's own client programs, logged in to a private server.

use std::io::ErrorKind;
use std::process::Stdio;

use tokio::process::Command;

use super::Postgres;
use crate::Error;
use crate::server::START_LIMIT;

impl Postgres {
    /// Runs one statement with `psql`, and returns what that prints: a line for each row.
    pub async fn sql(&self, statement: &str) -> Result<String, Error> {
        self.run_client("psql", &["--no-psqlrc", "--no-align", "--tuples-only", "-c", statement])
            .await
    }

    /// Runs a program such as `pg_dump` against this server, and returns its output.
    pub async fn run_client(&self, program: &str, arguments: &[&str]) -> Result<String, Error> {
        let mut command = Command::new(self.bin.join(program));
        command.env_clear().envs(self.login_variables()).args(arguments);
        let run = command.stdin(Stdio::null()).kill_on_drop(true).output();
        let output = tokio::time::timeout(START_LIMIT, run)
            .await
            .unwrap_or_else(|_| Err(ErrorKind::TimedOut.into()))
            .map_err(Error::io(format!("run {program}")))?;
        let text = |bytes| String::from_utf8_lossy(bytes).trim().to_owned();
        if output.status.success() {
            Ok(text(&output.stdout))
        } else {
            Err(Error::PostgresRefused(text(&output.stderr)))
        }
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
