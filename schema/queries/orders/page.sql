-- Up to $3 orders after id $1, in status $2 if that is given.
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       written_by
FROM order_states
WHERE id > $1 AND ($2::text IS NULL OR status = $2) ORDER BY id LIMIT $3
