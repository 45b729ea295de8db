-- Vouchers whose counters contradict each other. In one snapshot, the stock exceeds the free units
-- by exactly the reservations that are not confirmed yet.
SELECT v.id
FROM vouchers v
JOIN quota q ON q.voucher_id = v.id
JOIN voucher_stock s USING (voucher_id)
WHERE s.stock <> q.free + q.taken - s.confirmed OR s.stock > v.total OR s.confirmed > q.taken
ORDER BY v.id
