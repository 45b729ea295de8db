-- The vouchers that may have work in hand. OFFSET 0 makes the planner start from them, whatever its
-- statistics say. In one snapshot, the stock exceeds the free units by exactly the units that
-- are not confirmed yet.
CREATE VIEW unchecked_vouchers AS
SELECT q.voucher_id, q.taken, (q.awake_until < now()) IS TRUE AS is_asleep, s.settled_seq, s.is_mismatched
FROM quota q, LATERAL (
    SELECT greatest(s.settled_seq, s.searched_seq) AS settled_seq,
           s.stock <> q.free + (q.taken + q.extra_units) - (s.confirmed + s.extra_units)
               OR s.stock + q.written_off > v.total OR s.confirmed > q.taken AS is_mismatched
    FROM voucher_stock s, vouchers v
    WHERE s.voucher_id = q.voucher_id AND v.id = q.voucher_id
    OFFSET 0
) s
WHERE q.unchecked;
