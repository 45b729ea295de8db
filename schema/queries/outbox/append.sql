-- Queues events in the order given. $8 is the number of shards, and $9 the staff who caused them.
INSERT INTO outbox (event_id, type, key, payload, occurred_at, traceparent, tracestate, shard, staff)
SELECT *, (hashtext(key) & 65535) % $8, $9
FROM unnest($1::uuid[], $2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::text[], $7::text[])
    AS e (event_id, type, key, payload, occurred_at, traceparent, tracestate)
