-- Up to $3 orders of voucher $4 accepted after order $1, in status $2 if that is given.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       written_by
FROM order_states
WHERE voucher_id = $4
  AND seq > coalesce((SELECT seq FROM reservations WHERE order_id = $1), 0)
  AND ($2::text IS NULL OR status = $2)
ORDER BY seq
LIMIT $3
