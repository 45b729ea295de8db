//! The Java command line for Kafka's programs.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::jars;
use crate::folder::Folder;
use crate::{Error, programs};

/// A broker mostly copies batches, so on few cores the optimising compiler and a concurrent collector
/// would take more processor time than they save.
const OPTIONS: [&str; 9] = [
    "-Xms256m",
    "-Xmx1g",
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-XX:-UsePerfData",
    "-Djava.net.preferIPv4Stack=true",
    // The compression libraries unpack themselves here, and a killed JVM does not tidy up.
    "-Djava.io.tmpdir=.",
    "-Dlog4j2.configurationFile=log4j2.properties",
    "-Dlog4j2.disableJmx=true",
];

pub(super) struct Jvm {
    java: PathBuf,
    libs: PathBuf,
    dir: PathBuf,
}

impl Jvm {
    pub async fn in_folder(folder: &Folder) -> Result<Self, Error> {
        folder.write("log4j2.properties", include_str!("log4j2.properties"))?;
        Ok(Self {
            java: programs::java().await?,
            libs: jars::locate().await?,
            dir: folder.path().to_owned(),
        })
    }

    pub fn command(&self, main_class: &str) -> Command {
        let mut command = Command::new(&self.java);
        command.args(OPTIONS).arg("-cp").arg(self.libs.join("*")).arg(main_class);
        command.current_dir(&self.dir).stdin(Stdio::null());
        command
    }
}
