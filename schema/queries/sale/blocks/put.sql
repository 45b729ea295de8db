-- Blocks user $1, replacing any earlier block. It returns nothing, and changes nothing, if $4 would lift a
-- part of a block in force.
INSERT INTO blocks (user_id, until, reason, stops)
VALUES ($1, $2, $3, $4)
ON CONFLICT (user_id) DO UPDATE SET until = excluded.until, reason = excluded.reason, stops = excluded.stops
WHERE excluded.stops IS NULL OR excluded.stops = blocks.stops OR blocks.until <= now()
RETURNING user_id, until, reason, stops, created_at
