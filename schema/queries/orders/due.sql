-- Up to $4 unpaid orders with $1 < pay_by <= $2, the longest overdue first, except of the vouchers $3.
SELECT id, voucher_id
FROM orders
WHERE status = 'confirmed' AND pay_by > coalesce($1::timestamptz, '-infinity') AND pay_by <= $2
  AND voucher_id <> ALL ($3::text[])
ORDER BY pay_by
LIMIT $4
