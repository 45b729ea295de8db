-- Up to $2 orders after id $1 in status $3, which is not `reserved`.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       xmin::text::bigint AS written_by
FROM orders
WHERE status = $3 AND id > $1 AND version > 1
ORDER BY id
LIMIT $2
