-- Up to $2 orders after id $1 in status $3, which is not `reserved`. With `status = $3`, the primary key
-- would also give the order, and the planner would walk it for a status that it takes to be common.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       xmin::text::bigint AS written_by
FROM orders
WHERE (status, id) > ($3, $1) AND status <= $3 AND version > 1
ORDER BY status, id
LIMIT $2
