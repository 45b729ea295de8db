-- For each voucher that may have reserved orders, or for voucher $5: the reservations with after < seq <= up_to
-- are those with ($1, $2) <= (created_at, id) < ($3, $4). Up to `settled`, only overdue ones can be reserved.
WITH RECURSIVE overdue (voucher_id) AS (
    (SELECT voucher_id FROM overdue_reservations WHERE $5::text IS NULL ORDER BY voucher_id LIMIT 1)
    UNION ALL
    SELECT (SELECT voucher_id FROM overdue_reservations WHERE voucher_id > o.voucher_id ORDER BY voucher_id LIMIT 1)
    FROM overdue o
    WHERE o.voucher_id IS NOT NULL
), open (voucher) AS (
    TABLE overdue
    UNION
    SELECT voucher_id FROM unchecked_vouchers WHERE $5 IS NULL AND settled_seq < taken
    UNION
    SELECT $5
)
SELECT voucher AS voucher_id, settled,
       reservations_before(voucher, first, taken, $1, $2) AS after,
       reservations_before(voucher, first, taken, $3, $4) AS up_to
FROM open,
     LATERAL (SELECT taken FROM quota WHERE voucher_id = voucher OFFSET 0) q,
     LATERAL (SELECT greatest(settled_seq, searched_seq) AS settled FROM voucher_stock WHERE voucher_id = voucher OFFSET 0) s,
     LATERAL (SELECT least(settled, (SELECT seq - 1 FROM overdue_reservations WHERE voucher_id = voucher ORDER BY seq LIMIT 1)) AS first
              OFFSET 0) f
WHERE $5 IS NOT NULL OR NOT (SELECT test FROM reservations WHERE voucher_id = voucher AND seq = taken)
