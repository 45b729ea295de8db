-- Drops up to $2 hashes of erased people from the ended vouchers $1, and returns a row for each. It leaves out a
-- voucher whose group is still on sale.
WITH finished AS MATERIALIZED (
    SELECT id
    FROM unnest($1::text[]) AS id
    WHERE (SELECT true FROM quota
           WHERE group_id = (SELECT group_id FROM quota WHERE voucher_id = id)
             AND least(ends_at, redeem_until, cancelled_at, 'infinity') > now()
           LIMIT 1) IS NULL
)
DELETE FROM persons
WHERE ctid = ANY (ARRAY(SELECT ctid FROM persons WHERE is_erased AND voucher_id = ANY (ARRAY(TABLE finished)) LIMIT $2))
RETURNING voucher_id
