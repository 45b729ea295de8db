-- Keeps the vouchers $1 from being cancelled until this transaction has ended. Read them in a later statement.
-- Vouchers share 64 locks, so that a batch cannot fill Postgres's table of locks.
SELECT pg_advisory_xact_lock_shared('quota'::regclass::oid::integer, key)
FROM (SELECT DISTINCT hashtext(id) & 63 AS key FROM unnest($1::text[]) AS id ORDER BY key) keys
