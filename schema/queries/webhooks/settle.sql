-- If the token $2 still holds the endpoint $1, passes it to the token $3, stores how it is doing, and returns
-- its terms. What was learned under revision $4 does not undo a later edit.
UPDATE webhooks
SET holder = $3, settled_at = clock_timestamp(), positions = $5, behind_since = $6, missed = missed + $7,
    strikes = $8, failing_since = $9, held_until = CASE WHEN revision = $4 THEN $10::timestamptz END,
    stopped = CASE WHEN revision = $4 AND $11 THEN coalesce(stopped, 'gone') ELSE stopped END,
    last_success_at = coalesce($12, last_success_at),
    last_error = coalesce($13, last_error), last_error_at = coalesce($14, last_error_at),
    sample = nullif(sample, $15)
WHERE id = $1 AND holder = $2
RETURNING url, types, stopped, revision, sample, retrying + given_up AS failures, settled_at,
          secret || ARRAY(SELECT key FROM jsonb_each_text(old_secrets) WHERE value::timestamptz > now()) AS secrets
