//! Waiting lists and draws.

mod audit;
mod draw;
mod entering;
mod outages;
mod races;
mod returns;
mod staff;
pub mod steps;
mod verify;
