//! The Postgres side of seckill.
