//! The Redis scripts of seckill.
