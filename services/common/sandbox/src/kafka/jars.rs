//! Where Apache Kafka's jars are: in `KAFKA_HOME`, or in a cache that Maven fills on first use.

use std::env;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::folder::Folder;
use crate::process::Process;
use crate::{Error, programs};

const VERSION: &str = "4.2.1";
const FETCH_LIMIT: Duration = Duration::from_secs(900);

/// The folder of Kafka's jars, the Java client's among them.
pub async fn locate() -> Result<PathBuf, Error> {
    if let Some(home) = path_variable("KAFKA_HOME") {
        let libs = home.join("libs").canonicalize().ok().filter(|libs| has_broker(libs));
        return libs.ok_or(Error::KafkaHome(home));
    }
    let cache = cache_home()?.join(format!("seckill/kafka-{VERSION}"));
    let libs = cache.join("libs");
    if !has_broker(&libs) {
        let folder = take_turn(&cache).await?;
        // Whoever had the turn before may have done the work.
        if !has_broker(&libs) {
            fetch(&folder).await?;
        }
    }
    Ok(libs)
}

fn path_variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn cache_home() -> Result<PathBuf, Error> {
    let chosen = path_variable("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    let home = chosen.or_else(|| Some(env::home_dir()?.join(".cache")));
    home.ok_or_else(|| {
        Error::io("find a cache folder: set HOME or XDG_CACHE_HOME")(
            std::io::ErrorKind::NotFound.into(),
        )
    })
}

fn has_broker(libs: &Path) -> bool {
    let mut entries = fs::read_dir(libs).into_iter().flatten().flatten();
    entries.any(|entry| entry.file_name().to_string_lossy().starts_with("kafka_"))
}

async fn take_turn(cache: &Path) -> Result<Folder, Error> {
    let started = Instant::now();
    let mut announced = false;
    loop {
        match Folder::claim(cache) {
            Err(Error::InUse(_)) if started.elapsed() < FETCH_LIMIT => {
                if !std::mem::replace(&mut announced, true) {
                    eprintln!("Waiting for another run to finish fetching Apache Kafka {VERSION}.");
                }
                tokio::time::sleep(Duration::from_millis(200)).await;
            }
            outcome => return outcome,
        }
    }
}

/// `libs` appears by a rename, so it is either whole or absent.
async fn fetch(folder: &Folder) -> Result<(), Error> {
    let mut command = Command::new(programs::maven()?);
    eprintln!(
        "Fetching Apache Kafka {VERSION} (45 MB) with Maven into {}. This happens once.",
        folder.path().display()
    );
    folder.write("pom.xml", include_str!("pom.xml"))?;
    folder.clear("libs.new")?;
    command
        .args([
            "--batch-mode",
            "--no-transfer-progress",
            "--strict-checksums",
            "--update-snapshots",
        ])
        .args([
            "-DincludeScope=runtime",
            "-DoutputDirectory=libs.new",
            &format!("-Dkafka.version={VERSION}"),
        ])
        .arg("dependency:copy-dependencies")
        .current_dir(folder.path())
        .stdin(Stdio::null());
    Process::run("Maven", command, &folder.join("log"), FETCH_LIMIT).await?;
    folder.clear("libs")?;
    folder.rename("libs.new", "libs")
}
