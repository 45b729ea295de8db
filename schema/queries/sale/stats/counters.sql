-- The orders and units that voucher $1 has ever had, and when its last unit went. No row if there is no
-- such voucher.
SELECT q.taken AS orders, q.taken + q.extra_units AS units,
       s.confirmed AS confirmed_orders, s.confirmed + s.extra_units AS confirmed_units,
       (SELECT coalesce(sum(quantity), 0) FROM redemptions WHERE voucher_id = $1) AS redeemed,
       (SELECT created_at FROM reservations WHERE voucher_id = $1 AND seq = q.taken AND q.free = 0) AS sold_out_at,
       (SELECT coalesce(sum(n), 0)::bigint FROM unnest(q.waiting) n
        WHERE q.line <> 'off' AND least(q.ends_at, q.redeem_until, 'infinity') > now()) AS waiting,
       now()
FROM quota q, voucher_stock s
WHERE q.voucher_id = $1 AND s.voucher_id = $1
