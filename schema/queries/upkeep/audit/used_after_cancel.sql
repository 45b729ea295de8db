-- Up to $2 orders (of voucher $1, or any if NULL) that were won, paid or redeemed after their voucher was
-- cancelled, or that are still confirmed although the work on its orders is done.
SELECT r.voucher_id, r.user_id, r.order_id
FROM quota q
JOIN reservations r ON r.voucher_id = q.voucher_id
WHERE ($1::text IS NULL OR q.voucher_id = $1) AND cancelled_at IS NOT NULL
  AND (r.created_at > cancelled_at
       OR EXISTS (SELECT FROM order_history h
                  WHERE h.order_id = r.order_id AND movement IN ('payment', 'redemption') AND at > cancelled_at)
       OR NOT has_stale_orders AND EXISTS (SELECT FROM orders o WHERE o.id = r.order_id AND status = 'confirmed'))
LIMIT $2
