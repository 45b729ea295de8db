-- Up to $3 failures of the endpoint $1 after the event $2.
SELECT event_id, type, occurred_at, fields, user_id, traceparent, tracestate, attempts, failed_at, last_error, next_at
FROM webhook_failures
WHERE webhook_id = $1 AND event_id > $2
ORDER BY event_id
LIMIT $3
