-- Deletes the endpoint $1 with its failures.
DELETE FROM webhooks WHERE id = $1
RETURNING CASE WHEN holder IS NOT NULL THEN settled_at END AS permitted_at, clock_timestamp() AS now
