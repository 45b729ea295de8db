-- Up to $2 orders (of voucher $1, or any if NULL) that ever had more units used and refunded than they have, whose
-- redemptions less their undos differ from their count, that have an undo which matches no redemption or repeats
-- another, that were redeemed without being paid or free, or whose redeemed units went back on sale.
WITH steps AS (
    SELECT order_id, movement, undoes, quantity,
           sum(CASE movement WHEN 'undo' THEN -quantity ELSE quantity END) OVER (PARTITION BY order_id ORDER BY version) AS gone
    FROM order_history
    WHERE movement IN ('redemption', 'undo', 'refund') AND ($1::text IS NULL OR voucher_id = $1)
), uses AS (
    SELECT s.order_id, max(gone) AS most_gone,
           sum(CASE s.movement WHEN 'redemption' THEN s.quantity WHEN 'undo' THEN -s.quantity END) AS units,
           count(*) FILTER (WHERE s.movement = 'undo') - count(DISTINCT r.version) AS stray_undos
    FROM steps s
    LEFT JOIN order_history r
        ON (r.order_id, r.version, r.movement, r.quantity) = (s.order_id, s.undoes, 'redemption', s.quantity)
    GROUP BY s.order_id
)
SELECT o.voucher_id, o.user_id, o.id AS order_id
FROM all_orders o
LEFT JOIN uses u ON u.order_id = o.id
WHERE ($1 IS NULL OR o.voucher_id = $1)
  AND (coalesce(u.units, 0) <> o.redeemed OR greatest(u.most_gone, o.redeemed + o.refunded) > o.quantity OR u.stray_undos > 0
       OR o.redeemed > 0 AND o.paid_at IS NULL AND o.price_amount IS DISTINCT FROM 0
       OR o.status NOT IN ('confirmed', 'paid') AND o.written_off < o.redeemed)
LIMIT $2
