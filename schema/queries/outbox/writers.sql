-- The transactions that may have drawn an id that is not visible yet.
SELECT virtualtransaction
FROM pg_locks
WHERE relation = 'outbox'::regclass AND mode = 'RowExclusiveLock'
  AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
