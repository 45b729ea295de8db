-- Up to $2 reserved orders of voucher $3 accepted after order $1: the overdue ones, and then those
-- beyond what is settled.
WITH bounds AS (
    SELECT coalesce((SELECT seq FROM reservations WHERE order_id = $1), 0) AS after,
           (SELECT greatest(settled_seq, searched_seq) FROM voucher_stock WHERE voucher_id = $3) AS settled
)
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off, written_by
FROM order_states
WHERE id = ANY (ARRAY(
    (SELECT order_id FROM overdue_reservations x
     WHERE voucher_id = $3 AND seq > (SELECT after FROM bounds)
       AND (SELECT true FROM all_orders o WHERE o.id = x.order_id LIMIT 1) IS NULL
     ORDER BY seq LIMIT $2)
    UNION ALL
    (SELECT order_id FROM reservations r
     WHERE voucher_id = $3 AND seq > (SELECT greatest(after, settled) FROM bounds)
       AND (SELECT true FROM all_orders o WHERE o.id = r.order_id LIMIT 1) IS NULL
     ORDER BY seq LIMIT $2)))
ORDER BY seq
LIMIT $2
