-- Up to $1 vouchers that have a time to start, and that are paused or have no units then. One whose
-- time has come is among them until it has sold something or has ended.
SELECT voucher_id AS id, starts_at, paused
FROM quota JOIN vouchers ON id = voucher_id
WHERE coalesce(ends_at, 'infinity') > now() AND cancelled_at IS NULL AND starts_at IS NOT NULL AND (starts_at > now() OR taken = 0)
  AND (paused OR total = 0) AND terms -> 'test' IS DISTINCT FROM 'true'
ORDER BY starts_at, voucher_id
LIMIT $1
