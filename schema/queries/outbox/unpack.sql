-- Replaces the bundles $1 with a row for each of their events. $2 is the number of shards.
WITH bundle AS (
    DELETE FROM outbox WHERE id = ANY ($1::bigint[]) AND events > 1
    RETURNING id, queued_at, staff, event_ids, types, keys, payloads, times, traceparents, tracestates
)
INSERT INTO outbox (id, queued_at, staff, shard, event_ids, types, keys, payloads, times, traceparents, tracestates)
OVERRIDING SYSTEM VALUE
SELECT id + place - 1, queued_at, staff, (hashtext(key) & 65535) % $2,
       ARRAY[event_id], ARRAY[type], ARRAY[key], ARRAY[payload], ARRAY[at], ARRAY[traceparent], ARRAY[tracestate]
FROM bundle, unnest(event_ids, types, keys, payloads, times, traceparents, tracestates) WITH ORDINALITY
    AS e (event_id, type, key, payload, at, traceparent, tracestate, place)
