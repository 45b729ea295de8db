//! The migrations and statements of seckill, embedded so that the binary needs no files.

pub mod queries;

/// Each migration's name and SQL, oldest first. A released migration is never edited.
pub const MIGRATIONS: &[(&str, &str)] = &[("V1__sale", include_str!("../migrations/V1__sale.sql"))];
