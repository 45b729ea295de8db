//! Postgres fails over, and nothing that was told is lost. If something is lost after all, the shop halts.

mod dead_standby;
mod hosts;
mod interrupted_commits;
mod line;
mod lost_commits;
mod old_primary;
mod stage;
