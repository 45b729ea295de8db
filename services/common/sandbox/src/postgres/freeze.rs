//! A Postgres that hangs: the kernel still accepts its connections, and nothing answers them.

use std::process::Command;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use super::Postgres;
use crate::Error;
use crate::cleanup::Cleanup;

/// Dropping it lets the server run again.
#[must_use]
pub struct Frozen {
    _thaw: Cleanup,
}

impl Postgres {
    /// Stops every process of the server with SIGSTOP.
    pub fn freeze(&self) -> Result<Frozen, Error> {
        let main = self.pid().ok_or(Error::NotRunning("Postgres"))?.cast_signed();
        let stop = |pid| kill(Pid::from_raw(pid), Signal::SIGSTOP);
        // The main process goes first. It then starts no new child, and no ended child's id is reused.
        let _ = stop(main);
        // Each backend leads a session of its own, so a signal to the process group would miss it.
        let mut family = children_of(main)?;
        family.push(main);
        let thaw = Cleanup::arrange(r#"kill -s CONT "$@""#, family.iter().map(i32::to_string))?;
        for pid in family {
            let _ = stop(pid);
        }
        Ok(Frozen { _thaw: thaw })
    }
}

fn children_of(parent: i32) -> Result<Vec<i32>, Error> {
    let table = Command::new("ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let table = table.map_err(Error::io("run ps"))?.stdout;
    let child = |line: &str| {
        let mut ids = line.split_whitespace().map(str::parse::<i32>);
        let (pid, its_parent) = (ids.next()?.ok()?, ids.next()?.ok()?);
        (its_parent == parent).then_some(pid)
    };
    Ok(String::from_utf8_lossy(&table).lines().filter_map(child).collect())
}
