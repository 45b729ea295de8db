-- Up to $2 reservations (of voucher $1, or any if NULL) that have left the outbox and have no order.
SELECT r.voucher_id, r.user_id, r.order_id
FROM reservations r
WHERE ($1::text IS NULL OR r.voucher_id = $1)
  AND NOT EXISTS (SELECT FROM all_orders o WHERE o.id = r.order_id)
  AND NOT EXISTS (SELECT FROM (SELECT unnest(event_ids) AS event_id FROM outbox) x
                  WHERE x.event_id = r.order_id)
ORDER BY r.order_id
LIMIT $2
