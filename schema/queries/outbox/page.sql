-- Up to $4 rows of the locked shards $1 with $2 < id <= $3, oldest first: the leftovers, and then the
-- rows above the floor.
(SELECT id, event_id, type, key, payload, occurred_at, traceparent, tracestate, staff,
        parked_reason IS NOT NULL AS parked, xmin::text::bigint AS written_by
 FROM outbox
 WHERE id = ANY (ARRAY(SELECT id FROM outbox_window, unnest(leftovers) AS id WHERE id > $2 AND id <= $3))
   AND shard = ANY ($1::integer[])
 ORDER BY id)
UNION ALL
(SELECT id, event_id, type, key, payload, occurred_at, traceparent, tracestate, staff,
        parked_reason IS NOT NULL AS parked, xmin::text::bigint AS written_by
 FROM outbox
 WHERE id > greatest($2, (SELECT floor FROM outbox_window)) AND id <= $3 AND shard = ANY ($1::integer[])
 ORDER BY id
 LIMIT $4)
ORDER BY id
LIMIT $4
