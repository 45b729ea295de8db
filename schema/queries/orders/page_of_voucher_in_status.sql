-- Up to $2 orders of voucher $3 accepted after order $1, in status $4, which is not `reserved`. Times are
-- taken under the voucher's lock and the ids of a batch rise, so this is the order of acceptance.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       xmin::text::bigint AS written_by
FROM orders
WHERE voucher_id = $3 AND status = $4 AND version > 1
  AND (created_at, id) > (coalesce((SELECT created_at FROM reservations WHERE order_id = $1), '-infinity'), $1)
ORDER BY created_at, id
LIMIT $2
