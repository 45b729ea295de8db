//! Traces, metrics, logs and health of seckill.
