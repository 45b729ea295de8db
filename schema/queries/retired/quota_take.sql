-- Takes $2[i] units of voucher $1[i], whose quota is locked.
UPDATE quota q
SET version = version + 1, free = free - t.units, taken = taken + t.units, changed_at = clock_timestamp()
FROM unnest($1::text[], $2::bigint[]) AS t (voucher_id, units)
WHERE q.voucher_id = t.voucher_id
