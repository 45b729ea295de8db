//! The Redis scripts, embedded. Each file opens with its keys, arguments and replies.

/// Holds a unit for each buyer who may get one, and turns the others away.
pub const RESERVE: &str = include_str!("../reserve.lua");

/// Brings Redis's copy of one voucher in step with what Postgres has committed.
pub const SYNC: &str = include_str!("../sync.lua");
