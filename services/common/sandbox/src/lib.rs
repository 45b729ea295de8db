//! Private Postgres, Redis and Kafka servers for trying and testing seckill.
