//! A temporary folder for servers' data that is removed even when no destructor runs.

use std::path::Path;

use tempfile::TempDir;

use crate::Error;
use crate::cleanup::Cleanup;

/// If this process is killed, its servers are ending at the same moment, and may write a last file.
const SWEEP: &str = r#"for _ in 1 2 3 4 5; do [ -e "$1" ] || exit; sleep 1; rm -rf -- "$1"; done"#;

/// Drop it after the servers that use it.
pub struct Scratch {
    folder: TempDir,
    _sweeper: Cleanup,
}

impl Scratch {
    pub fn new() -> Result<Self, Error> {
        let folder =
            TempDir::with_prefix("seckill-").map_err(Error::io("create a temporary folder"))?;
        Ok(Self { _sweeper: Cleanup::arrange(SWEEP, [folder.path()])?, folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}
