-- Gives $2[i] units back to the locked stock of voucher $1[i].
UPDATE voucher_stock s
SET stock = stock + r.units
FROM unnest($1::text[], $2::bigint[]) AS r (voucher_id, units)
WHERE s.ctid = (SELECT ctid FROM voucher_stock WHERE voucher_id = r.voucher_id)
