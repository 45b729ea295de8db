//! A shell command that runs when its value is dropped, or when this process ends in any other way.

use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use crate::Error;

pub(crate) struct Cleanup(Child);

impl Cleanup {
    /// `script` gets `arguments` as `$1` and so on.
    pub fn arrange(
        script: &str,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
    ) -> Result<Self, Error> {
        // The kernel closes the shell's standard input however this process ends.
        let script = format!("trap '' HUP INT QUIT TERM; read -r _; {script}");
        let shell = Command::new("/bin/sh")
            .args(["-c", &script, "seckill-cleanup"])
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn();
        shell.map(Self).map_err(Error::io("start /bin/sh"))
    }
}

impl Drop for Cleanup {
    fn drop(&mut self) {
        // Waiting closes the pipe first.
        let _ = self.0.wait();
    }
}
