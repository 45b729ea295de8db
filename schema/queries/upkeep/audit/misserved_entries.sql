-- Up to $2 orders (of voucher $1, or any if NULL) that do not match their buyer's entry: a served entry
-- names no such order, or an entry waits although the buyer has got an order since entering.
SELECT e.voucher_id, e.user_id, coalesce(r.order_id, e.order_id, '00000000-0000-0000-0000-000000000000') AS order_id
FROM entries e
LEFT JOIN reservations r ON r.voucher_id = e.voucher_id AND r.user_id = e.user_id
    AND CASE e.status WHEN 'served' THEN r.order_id = e.order_id ELSE r.created_at > e.created_at END
WHERE ($1::text IS NULL OR e.voucher_id = $1)
  AND (e.status = 'served' AND (r.order_id IS NULL OR r.source = 'line' AND r.quantity <> e.quantity)
       OR e.status = 'waiting' AND r.order_id IS NOT NULL)
LIMIT $2
