-- Locks the quota of the vouchers $1, in id order.
SELECT voucher_id FROM quota WHERE voucher_id = ANY ($1::text[]) ORDER BY voucher_id FOR NO KEY UPDATE
