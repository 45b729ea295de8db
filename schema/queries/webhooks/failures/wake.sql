-- Starts the retries afresh for what the endpoint $1 has failed since its outage began at $2.
UPDATE webhook_failures SET retries = 0, next_at = greatest(now(), not_before) WHERE webhook_id = $1 AND failed_at >= $2
