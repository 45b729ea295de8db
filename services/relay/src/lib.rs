//! Publishes the outbox of seckill to Kafka.
