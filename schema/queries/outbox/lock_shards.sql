-- Takes up to $2 of the shards $1 that no other relay has, until the transaction ends.
SELECT shard
FROM unnest($1::integer[]) AS shard
WHERE pg_try_advisory_xact_lock('outbox'::regclass::oid::integer, shard)
LIMIT $2
