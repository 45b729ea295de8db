-- Up to $2 vouchers whose id sorts after $1.
SELECT id, name, total, pay_within_seconds, revision, created_at, version, free, taken, starts_at, ends_at, paused,
       clock_timestamp() AS now, (SELECT history_id()) AS history
FROM voucher_details
WHERE id > $1 ORDER BY id LIMIT $2
