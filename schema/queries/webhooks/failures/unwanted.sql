-- Forgets the failures of the endpoint $1 whose types it no longer gets.
DELETE FROM webhook_failures
WHERE webhook_id = $1 AND type <> ALL ((SELECT types FROM webhooks WHERE id = $1)::text[])
