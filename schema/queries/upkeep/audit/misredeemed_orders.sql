-- Up to $2 orders (of voucher $1, or any if NULL) whose redemptions exceed their units or differ from their
-- count, that were redeemed without being paid or free, or whose redeemed units went back on sale.
SELECT o.voucher_id, o.user_id, o.id AS order_id
FROM all_orders o
LEFT JOIN (SELECT order_id, sum(quantity) AS units FROM redemptions GROUP BY order_id) r ON r.order_id = o.id
WHERE ($1::text IS NULL OR o.voucher_id = $1)
  AND (coalesce(r.units, 0) <> o.redeemed OR o.redeemed > o.quantity
       OR o.redeemed > 0 AND o.paid_at IS NULL AND o.price_amount IS DISTINCT FROM 0
       OR o.status NOT IN ('confirmed', 'paid') AND o.written_off < o.redeemed)
LIMIT $2
