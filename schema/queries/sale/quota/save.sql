-- Stores the counters of the vouchers $1, whose quota is locked.
UPDATE quota q
SET version = n.version, free = n.free, taken = n.taken, extra_units = n.units_taken - n.taken,
    written_off = n.written_off, erasures = n.erasures, owes_back_in_stock = n.owes, changed_at = clock_timestamp()
FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[], $5::bigint[], $6::bigint[], $7::bigint[], $8::boolean[])
    AS n (voucher_id, version, free, taken, units_taken, written_off, erasures, owes)
-- A plain join that was planned on a tiny table would read the whole table once it has grown.
WHERE q.ctid = (SELECT ctid FROM quota WHERE voucher_id = n.voucher_id)
