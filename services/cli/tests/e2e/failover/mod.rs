//! Postgres fails over, and nothing that was told is lost.
