-- Up to $2 orders (of voucher $1, or any if NULL) whose journal does not add up to what they say was paid and
-- refunded, or whose refunds exceed their payment. A voucher's figures are the sums of its orders.
WITH books AS (
    SELECT h.order_id, min(h.voucher_id) AS voucher_id,
           count(*) FILTER (WHERE movement = 'payment') AS payments,
           coalesce(sum(h.quantity) FILTER (WHERE movement = 'payment'), 0) AS paid,
           coalesce(sum(h.quantity) FILTER (WHERE movement = 'refund'), 0) AS refunded,
           bool_or((h.voucher_id, h.test) IS DISTINCT FROM (o.voucher_id, o.test)
                   OR movement <> 'refused_payment'
                      AND (amount, currency) IS DISTINCT FROM (o.price_amount * h.quantity, o.price_currency)) AS is_mispriced
    FROM order_history h
    LEFT JOIN all_orders o ON o.id = h.order_id
    WHERE movement IS NOT NULL AND ($1::text IS NULL OR $1 IN (h.voucher_id, o.voucher_id))
    GROUP BY h.order_id
)
SELECT coalesce(o.voucher_id, b.voucher_id) AS voucher_id, coalesce(o.user_id, '') AS user_id, coalesce(o.id, b.order_id) AS order_id
FROM (SELECT * FROM all_orders WHERE $1 IS NULL OR voucher_id = $1) o
FULL JOIN books b ON b.order_id = o.id
WHERE is_mispriced OR b.refunded > b.paid OR coalesce(b.refunded, 0) <> o.refunded
   OR (coalesce(payments, 0), coalesce(paid, 0)) <> ((o.status IN ('paid', 'refunded'))::integer,
                                                     (o.status IN ('paid', 'refunded'))::integer * o.quantity)
LIMIT $2
