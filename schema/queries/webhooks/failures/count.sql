-- Counts the failures of the endpoint $1 anew, after a change of them.
UPDATE webhooks
SET (retrying, given_up) = (SELECT count(next_at), count(*) - count(next_at) FROM webhook_failures WHERE webhook_id = $1)
WHERE id = $1
RETURNING retrying + given_up AS failures
