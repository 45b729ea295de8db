-- Up to $4 rows of the locked shards $1 with $2 < id <= $3, oldest first.
SELECT id, event_id, type, key, payload, occurred_at, traceparent, tracestate,
       parked_reason IS NOT NULL AS parked, xmin::text::bigint AS written_by
FROM outbox
WHERE id > $2 AND id <= $3 AND shard = ANY ($1::integer[])
ORDER BY id
LIMIT $4
