-- Blocks user $1, replacing any earlier block.
INSERT INTO blocks (user_id, until, reason)
VALUES ($1, $2, $3)
ON CONFLICT (user_id) DO UPDATE SET until = excluded.until, reason = excluded.reason
RETURNING user_id, until, reason, created_at
