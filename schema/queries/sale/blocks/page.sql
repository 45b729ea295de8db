-- Up to $2 blocks in force, of users whose id sorts after $1. Blocks that have ended are not read.
WITH timed AS MATERIALIZED (SELECT user_id, until, reason, stops, created_at FROM blocks WHERE until > now())
(SELECT user_id, until, reason, stops, created_at FROM blocks WHERE until IS NULL AND user_id > $1 ORDER BY user_id LIMIT $2)
UNION ALL
SELECT user_id, until, reason, stops, created_at FROM timed WHERE user_id > $1
ORDER BY user_id
LIMIT $2
