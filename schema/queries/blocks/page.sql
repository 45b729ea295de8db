-- Up to $2 blocks in force, of users whose id sorts after $1.
SELECT user_id, until, reason, created_at
FROM blocked_users
WHERE user_id > $1 AND (until IS NULL OR until > now()) ORDER BY user_id LIMIT $2
