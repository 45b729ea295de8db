-- The oldest rows with $2 < id <= $3, until they have $4 events: the leftovers, and then the rows above
-- the floor. They are those of the locked shards $1, and the bundles, which have events of any shard.
WITH last_row AS (
    SELECT max(id) AS id
    FROM (SELECT id, sum(events) OVER (ORDER BY id ROWS UNBOUNDED PRECEDING) - events AS events_before
          FROM outbox
          WHERE id > greatest($2, (SELECT floor FROM outbox_window)) AND id <= $3
            AND (shard = ANY ($1::integer[]) OR events > 1)
          ORDER BY id
          LIMIT $4) o
    WHERE events_before < $4
)
(SELECT id, staff, event_ids, types, keys, payloads, times, traceparents, tracestates,
        parked_reason IS NOT NULL AS parked, xmin::text::bigint AS written_by
 FROM outbox
 WHERE id = ANY (ARRAY(SELECT id FROM outbox_window, unnest(leftovers) AS id WHERE id > $2 AND id <= $3))
   AND shard = ANY ($1::integer[])
 ORDER BY id)
UNION ALL
(SELECT id, staff, event_ids, types, keys, payloads, times, traceparents, tracestates,
        parked_reason IS NOT NULL AS parked, xmin::text::bigint AS written_by
 FROM outbox
 WHERE id > greatest($2, (SELECT floor FROM outbox_window)) AND id <= (SELECT id FROM last_row)
   AND (shard = ANY ($1::integer[]) OR events > 1)
 ORDER BY id)
ORDER BY id
LIMIT $4
