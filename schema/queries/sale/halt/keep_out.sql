-- Keeps a halt from beginning until this transaction has ended. Read `shop_state` in a later statement.
SELECT pg_advisory_xact_lock_shared('halts'::regclass::oid::integer, 0)
