-- Deletes up to $1 blocks that have ended.
DELETE FROM blocks
WHERE user_id = ANY (ARRAY(SELECT user_id FROM blocks WHERE until <= now() ORDER BY until LIMIT $1 FOR UPDATE SKIP LOCKED))
