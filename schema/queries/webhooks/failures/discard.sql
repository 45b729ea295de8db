-- Forgets what the endpoint $1 has given up or missed.
WITH accepted AS (UPDATE webhooks SET missed = 0 WHERE id = $1)
DELETE FROM webhook_failures WHERE webhook_id = $1 AND next_at IS NULL
