-- The events that wait for the relay (counted up to $1), the age of the oldest in seconds, and the
-- parked ones. Events that are parked, or held back by one that is, do not wait for the relay.
WITH waiting AS (
    SELECT queued_at
    FROM (SELECT id, keys, queued_at, events FROM outbox WHERE id = ANY ((SELECT leftovers FROM outbox_window)::bigint[])
          UNION ALL
          (SELECT id, keys, queued_at, events FROM outbox WHERE id > (SELECT floor FROM outbox_window) ORDER BY id)) o,
         generate_series(1, events)
    WHERE events > 1
       OR NOT EXISTS (SELECT FROM outbox p WHERE p.parked_reason IS NOT NULL AND p.keys[1] = o.keys[1] AND p.id <= o.id)
    LIMIT $1
)
SELECT count(*) AS waiting,
       coalesce(extract(epoch FROM clock_timestamp() - min(queued_at)), 0)::float8 AS oldest_seconds,
       (SELECT count(*) FROM outbox WHERE parked_reason IS NOT NULL) AS parked
FROM waiting
