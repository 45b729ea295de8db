-- The reservations of voucher $1 with $2 < seq <= $3 that have no order, lowest first.
SELECT r.order_id, r.seq
FROM reservations r
WHERE r.voucher_id = $1 AND r.seq > $2 AND r.seq <= $3
  AND (SELECT true FROM all_orders o WHERE o.id = r.order_id LIMIT 1) IS NULL
ORDER BY r.seq
