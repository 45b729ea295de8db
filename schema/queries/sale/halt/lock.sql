-- Waits for the transactions that may have seen the shop as it was, and keeps new ones out.
SELECT pg_advisory_xact_lock('halts'::regclass::oid::integer, 0)
