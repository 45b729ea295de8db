//! The REST API of seckill.
