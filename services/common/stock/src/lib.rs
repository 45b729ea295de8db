//! The Redis side of seckill.
