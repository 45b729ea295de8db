-- Queues up to 1,024 events as one row.
INSERT INTO outbox (event_ids, types, keys, payloads, times, traceparents, tracestates,
                    events, event_id, occurred_at, type, key, payload, traceparent, shard)
VALUES ($1::uuid[], $2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::text[], $7::text[],
        cardinality($1), $1[1], $5[1], 'bundle', '', '', '', 0)
