-- The block on user $1, if it is in force.
SELECT user_id, until, reason, stops, created_at FROM blocks WHERE user_id = $1 AND coalesce(until, 'infinity') > now()
