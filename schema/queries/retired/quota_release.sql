-- Puts $2[i] units of voucher $1[i] back on sale. Its stock and its quota are locked.
WITH released AS (
    SELECT * FROM unnest($1::text[], $2::bigint[]) AS r (voucher_id, units)
), restocked AS (
    UPDATE voucher_stock s SET stock = stock + r.units FROM released r WHERE s.voucher_id = r.voucher_id
)
UPDATE quota q
SET version = version + 1, free = free + r.units, changed_at = clock_timestamp()
FROM released r
WHERE q.voucher_id = r.voucher_id
