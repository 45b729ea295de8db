-- Sums up the first $3 rows with $1 < id <= $2: the events that wait for the relay, and the age of the oldest in
-- seconds. Events that are parked, or held back by one that is, do not wait for the relay.
SELECT count(*) AS rows, max(id) AS last_id, coalesce(sum(events) FILTER (WHERE waits), 0) AS waiting,
       coalesce(extract(epoch FROM clock_timestamp() - min(queued_at) FILTER (WHERE waits)), 0)::float8 AS oldest_seconds
FROM (
    SELECT id, queued_at, events,
           events > 1 OR (SELECT true FROM outbox p WHERE p.parked_reason IS NOT NULL AND p.keys[1] = o.keys[1] AND p.id <= o.id
                          ORDER BY p.keys[1], p.id LIMIT 1) IS NULL AS waits
    FROM ((SELECT id, keys, queued_at, events FROM outbox
           WHERE id = ANY (ARRAY(SELECT id FROM outbox_window, unnest(leftovers) AS id WHERE id > $1 AND id <= $2))
           ORDER BY id LIMIT $3)
          UNION ALL
          (SELECT id, keys, queued_at, events FROM outbox
           WHERE id > greatest($1, (SELECT floor FROM outbox_window)) AND id <= $2
           ORDER BY id LIMIT $3)
          ORDER BY id LIMIT $3) o
    OFFSET 0
) stretch
