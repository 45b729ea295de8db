-- Drops up to $2 hashes of erased people from the vouchers $1, and returns a row for each.
DELETE FROM persons
WHERE ctid = ANY (ARRAY(SELECT ctid FROM persons WHERE is_erased AND voucher_id = ANY ($1::text[]) LIMIT $2))
RETURNING voucher_id
