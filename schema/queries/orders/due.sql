-- Up to $1 unpaid orders whose time is up, the longest overdue first.
SELECT id, voucher_id FROM orders WHERE status = 'confirmed' AND pay_by <= now() ORDER BY pay_by LIMIT $1
