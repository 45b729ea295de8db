-- Up to $2 orders (of voucher $1, or any if NULL) that match no reservation, or not its quantity and price.
SELECT o.voucher_id, o.user_id, o.id AS order_id
FROM all_orders o
WHERE ($1::text IS NULL OR o.voucher_id = $1)
  AND NOT EXISTS (SELECT FROM reservations r
                  WHERE r.order_id = o.id AND r.voucher_id = o.voucher_id AND r.user_id = o.user_id AND r.quantity = o.quantity
                    AND (r.price_amount, r.price_currency) IS NOT DISTINCT FROM (o.price_amount, o.price_currency))
LIMIT $2
