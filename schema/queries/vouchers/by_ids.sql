-- The vouchers $1, with the time on the clock that opens and ends sales.
SELECT id, name, total, pay_within_seconds, revision, created_at, version, free, taken, starts_at, ends_at, paused,
       clock_timestamp() AS now, (SELECT history_id()) AS history
FROM voucher_details
WHERE id = ANY ($1::text[])
