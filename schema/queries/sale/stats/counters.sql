-- The orders and units that voucher $1 has ever had, and when its last unit went. No row if there is no
-- such voucher.
SELECT q.taken AS orders, q.taken + q.extra_units AS units,
       s.confirmed AS confirmed_orders, s.confirmed + s.extra_units AS confirmed_units,
       (SELECT coalesce(sum(CASE movement WHEN 'undo' THEN -quantity ELSE quantity END), 0) FROM order_history
        WHERE voucher_id = $1 AND movement = ANY ('{redemption, undo}')) AS redeemed,
       (SELECT created_at FROM reservations WHERE voucher_id = $1 AND seq = q.taken AND q.free = 0) AS sold_out_at,
       (SELECT coalesce(sum(n), 0)::bigint FROM unnest(q.waiting) n
        WHERE q.line <> 'off' AND least(q.ends_at, q.redeem_until, q.cancelled_at, 'infinity') > now()) AS waiting,
       now()
FROM quota q, voucher_stock s
WHERE q.voucher_id = $1 AND s.voucher_id = $1
