//! Finds the servers' programs, or says how to install them.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};

use crate::Error;

const OLDEST_POSTGRES: u32 = 15;
const OLDEST_REDIS: u32 = 7;
const OLDEST_JAVA: u32 = 17;

/// Where Debian, Red Hat and Homebrew keep one folder per version of Postgres, off the PATH.
const POSTGRES_HOMES: [(&str, &str); 4] = [
    ("/usr/lib/postgresql", ""),
    ("/usr", "pgsql-"),
    ("/opt/homebrew/opt", "postgresql@"),
    ("/usr/local/opt", "postgresql@"),
];
const JAVA_HOMES: [(&str, &str); 3] =
    [("/usr/lib/jvm", ""), ("/opt/homebrew/opt", "openjdk"), ("/usr/local/opt", "openjdk")];

/// The folder that holds `initdb` and `postgres`.
pub(crate) async fn postgres_bin() -> Result<PathBuf, Error> {
    let on_path = which::which("postgres").ok().and_then(|path| path.canonicalize().ok());
    let candidates = on_path.into_iter().chain(installed(&POSTGRES_HOMES, "bin/postgres"));
    let postgres = first_from(OLDEST_POSTGRES, candidates).await;
    let bin = postgres.as_deref().and_then(Path::parent).map(Path::to_owned);
    bin.ok_or_else(|| missing("PostgreSQL 15 or newer", "postgresql", "postgresql@17"))
}

/// `tool` is `server` or `cli`.
pub(crate) async fn redis(tool: &str) -> Result<PathBuf, Error> {
    let candidates =
        ["redis", "valkey"].map(|family| which::which(format!("{family}-{tool}")).ok());
    let found = first_from(OLDEST_REDIS, candidates.into_iter().flatten()).await;
    found.ok_or_else(|| missing("Redis 7 or newer", "redis-server", "redis"))
}

pub(crate) async fn java() -> Result<PathBuf, Error> {
    let chosen = env::var_os("JAVA_HOME").map(|home| Path::new(&home).join("bin/java"));
    let candidates = chosen
        .into_iter()
        .chain(which::which("java").ok())
        .chain(installed(&JAVA_HOMES, "bin/java"));
    let found = first_from(OLDEST_JAVA, candidates).await;
    found.ok_or_else(|| missing("Java 17 or newer (for Kafka)", "default-jre-headless", "openjdk"))
}

pub(crate) fn maven() -> Result<PathBuf, Error> {
    which::which("mvn")
        .map_err(|_| missing("Maven (to fetch Kafka, unless KAFKA_HOME is set)", "maven", "maven"))
}

fn missing(what: &'static str, apt: &str, brew: &str) -> Error {
    let install = if cfg!(target_os = "macos") {
        format!("brew install {brew}")
    } else {
        format!("sudo apt-get install {apt}")
    };
    Error::Missing { what, install }
}

/// `program` in each folder of `homes` whose name has the given prefix, highest name first.
fn installed(homes: &[(&str, &str)], program: &str) -> Vec<PathBuf> {
    let mut found = Vec::new();
    for (parent, prefix) in homes {
        let entries = fs::read_dir(parent).into_iter().flatten().flatten();
        let versions =
            entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix));
        found.extend(versions.map(|entry| entry.path().join(program)));
    }
    found.sort_by(|a, b| b.cmp(a));
    found
}

/// The first of `candidates` that runs and has at least the major version `oldest`.
async fn first_from(oldest: u32, candidates: impl Iterator<Item = PathBuf>) -> Option<PathBuf> {
    for program in candidates {
        if let Ok(output) = tokio::process::Command::new(&program).arg("--version").output().await
            && major_version(&String::from_utf8_lossy(&output.stdout))
                .is_some_and(|major| major >= oldest)
        {
            return Some(program);
        }
    }
    None
}

fn major_version(banner: &str) -> Option<u32> {
    banner.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::major_version;

    #[test]
    fn reads_the_major_version_from_each_banner() {
        assert_eq!(major_version("postgres (PostgreSQL) 15.18 (Debian 15.18-0+deb12u1)"), Some(15));
        assert_eq!(major_version("Redis server v=7.0.15 sha=00000000:0"), Some(7));
        assert_eq!(major_version("openjdk 21 2023-09-19"), Some(21));
        assert_eq!(major_version(""), None);
    }
}
