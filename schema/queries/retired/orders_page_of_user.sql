-- Up to $3 orders of user $4 after id $1, in status $2 and of voucher $5 if those are given.
WITH own AS MATERIALIZED (SELECT * FROM order_states WHERE user_id = $4)
SELECT id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
       written_by
FROM own
WHERE id > $1 AND ($2::text IS NULL OR status = $2) AND ($5::text IS NULL OR voucher_id = $5)
ORDER BY id
LIMIT $3
