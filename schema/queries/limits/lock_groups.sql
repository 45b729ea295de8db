-- Locks the groups of the vouchers $1, in id order. Their quota is locked.
SELECT id
FROM groups
WHERE id = ANY (ARRAY(SELECT group_id FROM quota WHERE voucher_id = ANY ($1::text[])))
ORDER BY id
FOR NO KEY UPDATE
