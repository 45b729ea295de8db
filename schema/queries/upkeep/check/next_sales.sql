-- The $1 vouchers whose sales start next.
SELECT voucher_id AS id FROM quota WHERE starts_at > now() ORDER BY starts_at LIMIT $1
