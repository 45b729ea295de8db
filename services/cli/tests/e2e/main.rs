//! Black-box tests: the built `seckill` binary, run as real processes on real Postgres, Redis and Kafka.
//!
//! They are one test binary so that the shared servers start once. Each test opens a `support::Shop`.

#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails the test")]

mod support;
