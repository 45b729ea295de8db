//! Postgres fails over, and nothing that was told is lost.

mod dead_standby;
mod hosts;
mod interrupted_commits;
mod line;
mod redis_mends;
mod stage;
