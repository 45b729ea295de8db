-- Starts the retries afresh for the failures $2 of the endpoint $1, or for all of them if $2 is null.
UPDATE webhook_failures SET retries = 0, next_at = now(), not_before = NULL
WHERE webhook_id = $1 AND (event_id = ANY ($2::uuid[]) OR $2 IS NULL)
