//! Gives one process a wrong clock, with libfaketime. The machine's own clock is never touched.

use std::env::consts::ARCH;
use std::fs;
use std::path::Path;

use jiff::Timestamp;

use crate::support::Role;

pub const SKEW_SECONDS: i64 = 600;

/// The library, if it is installed where Debian or Red Hat put it.
pub fn library() -> Option<String> {
    let folders = [&format!("lib/{ARCH}-linux-gnu/faketime"), "lib64/faketime", "lib/faketime"];
    let mut files = folders.iter().map(|folder| format!("/usr/{folder}/libfaketimeMT.so.1"));
    files.find(|file| Path::new(file).exists())
}

/// The variables that put a process's time of day off by `seconds`.
pub fn variables(seconds: i64) -> [(&'static str, String); 3] {
    [
        ("LD_PRELOAD", library().unwrap()),
        ("FAKETIME", format!("{seconds:+}")),
        ("FAKETIME_DONT_FAKE_MONOTONIC", "1".into()),
    ]
}

/// Asserts that the process, which has just started, dates its log `seconds` off.
pub fn expect_skew(process: &Role, seconds: i64) {
    let logged: Timestamp = process.log_lines()[0]["timestamp"].as_str().unwrap().parse().unwrap();
    let skew = logged.duration_since(Timestamp::now()).as_secs();
    assert!((skew - seconds).abs() < SKEW_SECONDS / 2, "the clock is off by {skew} s");
}

/// Kills the process, and removes what the library would have removed at a clean exit.
pub fn kill(process: &Role) {
    process.kill();
    for name in ["faketime_shm", "sem.faketime_sem"] {
        let _ = fs::remove_file(format!("/dev/shm/{name}_{}", process.pid()));
    }
}
