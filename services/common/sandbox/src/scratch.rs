//! A temporary folder for servers' data that is removed even when no destructor runs.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::Error;

/// Drop it after the servers that use it.
pub struct Scratch {
    path: PathBuf,
    sweeper: Child,
}

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        let folder = tempfile::Builder::new().prefix("seckill-").tempdir();
        let folder = folder.map_err(Error::io("create a temporary folder"))?;
        let sweeper = Command::new("/bin/sh")
            .args(["-c", include_str!("scratch.sh"), "seckill-sweeper"])
            .arg(folder.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map_err(Error::io("start /bin/sh"))?;
        Ok(Self { path: folder.keep(), sweeper })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.path);
        let _ = self.sweeper.wait();
    }
}
