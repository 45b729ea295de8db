//! The everyday jobs of a shop's staff, each as its story.

mod import;
mod status;
