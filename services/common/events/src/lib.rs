//! The Kafka side of seckill.
