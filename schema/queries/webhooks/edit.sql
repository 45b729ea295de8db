-- Gives the endpoint $1 the URL $2, if $3 then the types $4, and pauses or resumes it by $5. A null leaves
-- a thing as it is. A new URL also resumes one that was gone. $6 is the id of a sample to send.
UPDATE webhooks
SET url = coalesce($2, url),
    types = CASE WHEN $3 THEN $4 ELSE types END,
    stopped = CASE WHEN $5 THEN 'paused' WHEN NOT $5 THEN NULL WHEN $2 <> url THEN nullif(stopped, 'gone') ELSE stopped END,
    sample = coalesce($6, sample),
    revision = revision + 1,
    held_until = NULL
WHERE id = $1
RETURNING CASE WHEN holder IS NOT NULL THEN settled_at END AS permitted_at, clock_timestamp() AS now
