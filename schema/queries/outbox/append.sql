-- Queues events in the order given. $8 is the number of shards.
INSERT INTO outbox (event_id, type, key, payload, occurred_at, traceparent, tracestate, shard)
SELECT *, (hashtext(key) & 65535) % $8
FROM unnest($1::uuid[], $2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::text[], $7::text[])
    AS e (event_id, type, key, payload, occurred_at, traceparent, tracestate)
