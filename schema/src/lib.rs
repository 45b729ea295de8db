//! The migrations and statements of seckill, embedded so that the binary needs no files.

pub mod migrations;
pub mod queries;

pub use migrations::VERSION;
