-- Locks the quota of the vouchers $1, in id order. First it does what `halt/keep_out` does.
SELECT voucher_id
FROM quota
WHERE (SELECT pg_advisory_xact_lock_shared('halts'::regclass::oid::integer, 0)) IS NOT NULL AND voucher_id = ANY ($1::text[])
ORDER BY voucher_id
FOR NO KEY UPDATE
