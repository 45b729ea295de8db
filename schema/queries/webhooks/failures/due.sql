-- Up to $4 failures of the endpoint $1 that are due, other than $2. With $3, they need not be due yet.
SELECT event_id, type, occurred_at, fields, user_id, traceparent, tracestate, retries
FROM webhook_failures
WHERE webhook_id = $1 AND next_at <= CASE WHEN $3 THEN 'infinity' ELSE now() END
  AND event_id <> ALL ($2::uuid[]) AND (not_before > now()) IS NOT TRUE
ORDER BY next_at
LIMIT $4
