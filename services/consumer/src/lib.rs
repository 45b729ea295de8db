//! Confirms the orders of seckill from Kafka.
