-- Takes up to $2 of the shards $1 that no other relay has, until the transaction ends. Each comes with
-- what the relay seals its events with.
SELECT shard, (SELECT seal_key FROM loss_check WHERE only_row), (SELECT history_id()) AS history
FROM unnest($1::integer[]) AS shard
WHERE pg_try_advisory_xact_lock('outbox'::regclass::oid::integer, shard)
LIMIT $2
