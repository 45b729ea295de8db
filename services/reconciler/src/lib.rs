//! Keeps Redis in step, expires orders and resends lost reservations for seckill.
