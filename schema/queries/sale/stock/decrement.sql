-- Takes $2[i] units from the locked stock of voucher $1[i], for $4[i] new orders whose highest seq is $3[i].
-- A voucher with too little stock is left alone, and so is missing from the count of rows.
UPDATE voucher_stock s
SET stock = stock - t.units,
    confirmed = confirmed + t.orders,
    extra_units = extra_units + t.units - t.orders,
    highest_seq = greatest(highest_seq, t.seq),
    settled_seq = CASE WHEN confirmed + t.orders = greatest(highest_seq, t.seq)
                       THEN confirmed + t.orders ELSE settled_seq END
FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[]) AS t (voucher_id, units, seq, orders)
WHERE s.ctid = (SELECT ctid FROM voucher_stock WHERE voucher_id = t.voucher_id) AND s.stock >= t.units
