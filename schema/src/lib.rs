//! The migrations and statements of seckill, embedded so that the binary needs no files.

mod migrations;
pub mod queries;

pub use migrations::{MIGRATIONS, STEPS, Step, VERSION};
