//! A folder that only one set of running servers uses at a time.

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use crate::Error;

pub(crate) struct Folder {
    path: PathBuf,
    /// The kernel releases the lock when this process ends, so a crash leaves no stale claim.
    lock: File,
}

impl Folder {
    /// Creates the folder if need be. Fails with [`Error::InUse`] while another `Folder` holds it.
    pub fn claim(path: &Path) -> Result<Self, Error> {
        fs::create_dir_all(path).map_err(Error::file("create", path))?;
        let path = path.canonicalize().map_err(Error::file("resolve", path))?;
        let lock = File::create(path.join("lock")).map_err(Error::file("write in", &path))?;
        match lock.try_lock() {
            Ok(()) => Ok(Self { path, lock }),
            Err(TryLockError::WouldBlock) => Err(Error::InUse(path)),
            Err(TryLockError::Error(error)) => Err(Error::file("lock", &path)(error)),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path.join(name)
    }

    /// Writes a file that only its owner may read, since most hold a password or a key.
    pub fn write(&self, name: &str, text: &str) -> Result<PathBuf, Error> {
        let path = self.join(name);
        let file = File::options().write(true).create(true).truncate(true).mode(0o600).open(&path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(Error::file("write", &path))?;
        Ok(path)
    }

    /// The password kept in this folder, made on first use: the data of an earlier run expects the same one.
    pub fn password(&self) -> Result<String, Error> {
        let path = self.join("password");
        if !path.exists() {
            self.write("password", &crate::random_password())?;
        }
        fs::read_to_string(&path).map_err(Error::file("read", &path))
    }

    /// Removes what an interrupted run left under `name`, if anything.
    pub fn clear(&self, name: &str) -> Result<(), Error> {
        let path = self.join(name);
        if path.exists() {
            fs::remove_dir_all(&path).map_err(Error::file("remove", &path))
        } else {
            Ok(())
        }
    }

    pub fn rename(&self, from: &str, to: &str) -> Result<(), Error> {
        fs::rename(self.join(from), self.join(to)).map_err(Error::file("create", &self.join(to)))
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        // Closing is not enough: a child that another thread is just starting shares the open file.
        let _ = self.lock.unlock();
    }
}
