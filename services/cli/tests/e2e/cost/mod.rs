//! Cost follows the work in hand, and one voucher's trouble stays its own.
//!
//! These tests count rows, scripts and transactions. Times belong in the benchmark.

mod backlog;
mod bundles;
mod floor;
mod locks;
mod meter;
mod plans;
mod resending;
mod round_trips;
mod sleep;
