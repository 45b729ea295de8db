//! Waiting lists and draws.

mod audit;
mod drand;
mod draw;
mod entering;
mod outages;
mod races;
mod returns;
mod small_draws;
mod staff;
pub mod steps;
mod verify;
