//! A folder on a file system of its own, in memory, which can be filled without harm to the machine.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::process::Command;

use nix::sys::statvfs::statvfs;

use crate::Error;
use crate::cleanup::Cleanup;

/// Only what is written takes memory.
const CAPACITY_BYTES: u64 = 4 << 30;
/// What the folder's users may write between measuring the disk and shrinking it.
const MARGIN_BYTES: u64 = 48 << 20;

/// Dropping it discards the files.
pub struct Disk {
    dir: PathBuf,
    _unmount: Cleanup,
}

impl Disk {
    /// Mounts an empty tmpfs on `dir`. That needs Linux and the right to mount.
    pub fn mount(dir: &Path) -> Result<Self, Error> {
        fs::create_dir_all(dir).map_err(Error::file("create", dir))?;
        mount(&format!("size={CAPACITY_BYTES},mode=755"), dir)?;
        Ok(Self { dir: dir.to_owned(), _unmount: Cleanup::arrange(r#"umount -l "$1""#, [dir])? })
    }

    /// Leaves no free block. It shrinks the disk first, so that this takes little memory.
    pub fn fill(&self) -> Result<(), Error> {
        let disk = statvfs(&self.dir).map_err(io::Error::from);
        let disk = disk.map_err(Error::file("measure", &self.dir))?;
        #[allow(clippy::useless_conversion, reason = "the counts have 32 bits on some systems")]
        let used_bytes = u64::from(disk.blocks() - disk.blocks_free()) * disk.fragment_size();
        mount(&format!("remount,size={}", used_bytes + MARGIN_BYTES), &self.dir)?;
        let mut zeros = io::repeat(0).take(CAPACITY_BYTES);
        match File::create(self.ballast()).and_then(|mut file| io::copy(&mut zeros, &mut file)) {
            Err(error) if error.kind() == ErrorKind::StorageFull => Ok(()),
            other => Err(Error::file("fill", &self.dir)(
                other.err().unwrap_or_else(|| io::Error::other("it has no limit")),
            )),
        }
    }

    /// Undoes [`Disk::fill`].
    pub fn make_room(&self) -> Result<(), Error> {
        fs::remove_file(self.ballast()).map_err(Error::file("remove", &self.ballast()))?;
        mount(&format!("remount,size={CAPACITY_BYTES}"), &self.dir)
    }

    fn ballast(&self) -> PathBuf {
        self.dir.join("ballast")
    }
}

fn mount(options: &str, dir: &Path) -> Result<(), Error> {
    let run = Command::new("mount").args(["-t", "tmpfs", "-o", options, "tmpfs"]).arg(dir).output();
    let mounted = run.and_then(|output| match output.status.success() {
        true => Ok(()),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
    });
    mounted.map_err(Error::file("mount a tmpfs on", dir))
}
