//! The files of the repository that tests hold against the running product.

use std::path::{Path, PathBuf};

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").canonicalize().unwrap()
}

pub fn read_repository(path: &str) -> String {
    std::fs::read_to_string(repository().join(path))
        .unwrap_or_else(|error| panic!("{path}: {error}"))
}

/// The folder of a Python that has what the manual's examples import.
pub fn examples_bin() -> PathBuf {
    installed("examples/bin")
}

/// Something that `scripts/install` has put into the user's cache.
pub fn installed(path: &str) -> PathBuf {
    let cache = std::env::var_os("XDG_CACHE_HOME").filter(|path| !path.is_empty());
    let cache = cache.map_or_else(|| std::env::home_dir().unwrap().join(".cache"), PathBuf::from);
    cache.join("seckill").join(path)
}
