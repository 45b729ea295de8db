-- Up to $1 of the copies that Redis has yet to drop.
SELECT id, voucher_id FROM stale_copies ORDER BY id LIMIT $1
