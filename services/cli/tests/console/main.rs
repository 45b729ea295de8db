//! The console in real Chromium, on real Postgres, Redis and Kafka.
//!
//! The tests act as a person does: they find a field by its label and a button by its text.

#![allow(clippy::unwrap_used, reason = "a panic is how a test's helper fails the test")]

mod admin;
mod books;
mod browser;
mod desk;
mod draw;
mod import;
mod issuer;
mod network;
mod outages;
mod safety;
mod sales;
mod sign_in;
mod stage;
#[path = "../support/mod.rs"]
mod support;
mod till;
mod tour;
