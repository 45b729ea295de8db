-- Up to $1 confirmed orders that lag behind their voucher, except of the vouchers $2: it is cancelled, or their
-- `pay_by` is after its `redeem_until`. The second kind is found by the deadline, which passes over none that is done.
SELECT o.id, q.voucher_id, q.cancelled_at IS NOT NULL AS is_cancelled
FROM (SELECT voucher_id, cancelled_at, redeem_until FROM quota
      WHERE has_stale_orders AND voucher_id <> ALL ($2::text[])) q, LATERAL (
    (SELECT id FROM orders
     WHERE q.cancelled_at IS NOT NULL AND voucher_id = q.voucher_id AND status = 'confirmed' AND version > 1
     ORDER BY created_at, id
     LIMIT $1)
    UNION ALL
    (SELECT id FROM orders
     WHERE q.cancelled_at IS NULL AND status = 'confirmed' AND pay_by > q.redeem_until AND voucher_id || '' = q.voucher_id
     ORDER BY pay_by
     LIMIT $1)
) o
LIMIT $1
