-- Replaces the bundles $1 with a row for each of their events. $2 is the number of shards.
WITH bundle AS (
    DELETE FROM outbox WHERE id = ANY ($1::bigint[]) AND events > 1
    RETURNING id, queued_at, event_ids, types, keys, payloads, times, traceparents, tracestates
)
INSERT INTO outbox (id, queued_at, shard, event_id, type, key, payload, occurred_at, traceparent, tracestate)
OVERRIDING SYSTEM VALUE
SELECT id + place - 1, queued_at, (hashtext(key) & 65535) % $2, event_id, type, key, payload, occurred_at, traceparent, tracestate
FROM bundle, unnest(event_ids, types, keys, payloads, times, traceparents, tracestates) WITH ORDINALITY
    AS e (event_id, type, key, payload, occurred_at, traceparent, tracestate, place)
