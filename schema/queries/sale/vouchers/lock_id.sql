-- Makes the creation and the deletion of voucher $1 take turns, as one of them has no row to lock.
SELECT pg_advisory_xact_lock('vouchers'::regclass::oid::integer, hashtext($1))
