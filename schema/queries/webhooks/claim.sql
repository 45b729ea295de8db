-- Gives the token $1 an endpoint that has no holder, or whose holder has been silent for $2 seconds.
UPDATE webhooks
SET holder = $1, behind_since = coalesce(behind_since, settled_at), settled_at = clock_timestamp()
WHERE id = (SELECT id FROM webhooks WHERE holder IS NULL OR settled_at < now() - make_interval(secs => $2)
            ORDER BY id LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED)
RETURNING id, created_at, revision, positions, behind_since, strikes, failing_since, held_until,
          (SELECT seal_key FROM loss_check WHERE only_row)
