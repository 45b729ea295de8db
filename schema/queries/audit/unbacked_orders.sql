-- Up to $2 orders (of voucher $1, or any if NULL) that match no reservation.
SELECT o.voucher_id, o.user_id, o.id AS order_id
FROM orders o
WHERE ($1::text IS NULL OR o.voucher_id = $1)
  AND NOT EXISTS (SELECT FROM reservations r
                  WHERE r.order_id = o.id AND r.voucher_id = o.voucher_id AND r.user_id = o.user_id)
LIMIT $2
