//! Ids, outcomes, order states and events of seckill.
