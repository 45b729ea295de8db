-- Waits for the changes of voucher $1's orders that are under way, and keeps others out. See `call_off/keep_out`.
SELECT pg_advisory_xact_lock('quota'::regclass::oid::integer, hashtext($1::text) & 63)
