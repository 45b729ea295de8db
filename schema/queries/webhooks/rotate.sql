-- Gives the endpoint $1 the secret $2. Up to $4 earlier ones go on signing, for $3 seconds at most.
UPDATE webhooks
SET secret = $2, old_secrets = (
    SELECT coalesce(jsonb_object_agg(key, least(until, now() + make_interval(secs => $3))), '{}')
    FROM (SELECT key, value::timestamptz AS until FROM jsonb_each_text(old_secrets)
          UNION ALL
          SELECT secret, 'infinity'
          ORDER BY until DESC LIMIT $4) AS earlier
    WHERE until > now() AND $3 > 0)
WHERE id = $1
RETURNING CASE WHEN holder IS NOT NULL THEN settled_at END AS permitted_at, clock_timestamp() AS now
