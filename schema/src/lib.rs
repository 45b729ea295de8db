//! The migrations, queries and published schemas of seckill.
