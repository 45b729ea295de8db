-- Queues up to 1,024 events as one row. $8 is the number of shards, and $9 the staff who caused them.
INSERT INTO outbox (event_ids, types, keys, payloads, times, traceparents, tracestates, events, shard, staff)
VALUES ($1::uuid[], $2::text[], $3::text[], $4::text[], $5::timestamptz[], $6::text[], $7::text[],
        cardinality($1), (hashtext($3[1]) & 65535) % $8, $9)
