//! Black-box tests of the `seckill` binary on real Postgres, Redis and Kafka.
//!
//! Each test owns a namespace, so they run side by side on one set of servers.

#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails the test")]

mod audit;
mod blocks;
mod books;
mod callers;
mod commands;
mod cost;
mod dashboards;
mod dead_letters;
mod event_contract;
mod failover;
mod front;
mod halt;
mod input;
mod jwks;
mod limits;
mod line;
mod lists;
mod live_edits;
mod manual;
mod migrations;
mod model;
mod operations;
mod order_life;
mod packaging;
mod pipeline;
mod polling;
mod probes;
mod recovery;
mod redis_faults;
mod rehearsal;
mod releases;
mod sale;
mod scripts;
mod selling;
mod staff;
#[path = "../support/mod.rs"]
mod support;
mod surroundings;
mod topologies;
mod traces;
mod upgrade;
mod webhooks;
