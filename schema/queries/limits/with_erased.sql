-- Up to $2 vouchers after voucher $1 that keep the hash of someone who was erased. It reads one row of each.
WITH RECURSIVE found AS (
    (SELECT voucher_id FROM persons WHERE is_erased AND voucher_id > $1 ORDER BY voucher_id LIMIT 1)
    UNION ALL
    SELECT (SELECT voucher_id FROM persons p WHERE is_erased AND p.voucher_id > found.voucher_id ORDER BY voucher_id LIMIT 1)
    FROM found
    WHERE voucher_id IS NOT NULL
)
SELECT voucher_id FROM found WHERE voucher_id IS NOT NULL LIMIT $2
