-- Up to $2 blocks in force, of users whose id sorts after $1. Those that have ended are soon deleted.
SELECT user_id, until, reason, stops, created_at
FROM blocks
WHERE user_id > $1 AND coalesce(until, 'infinity') > now()
ORDER BY user_id
LIMIT $2
