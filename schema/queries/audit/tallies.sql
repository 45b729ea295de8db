-- For voucher $1, or for all if that is NULL: the stored counters beside what the rows add up to.
SELECT v.id, v.total, q.free, q.taken, s.stock, s.confirmed,
       coalesce(r.reservations, 0) AS reservations, coalesce(r.highest_seq, 0) AS highest_seq,
       coalesce(r.unconfirmed, 0) AS unconfirmed,
       coalesce(o.orders, 0) AS orders, coalesce(o.live_orders, 0) AS live_orders
FROM vouchers v
LEFT JOIN quota q ON q.voucher_id = v.id
LEFT JOIN voucher_stock s ON s.voucher_id = v.id
LEFT JOIN (
    SELECT voucher_id, count(*) AS reservations, max(seq) AS highest_seq,
           count(*) FILTER (WHERE status = 'reserved') AS unconfirmed
    FROM order_details
    WHERE $1::text IS NULL OR voucher_id = $1
    GROUP BY voucher_id
) r ON r.voucher_id = v.id
LEFT JOIN (
    SELECT voucher_id, count(*) AS orders, count(*) FILTER (WHERE status IN ('confirmed', 'paid')) AS live_orders
    FROM orders
    WHERE $1::text IS NULL OR voucher_id = $1
    GROUP BY voucher_id
) o ON o.voucher_id = v.id
WHERE $1::text IS NULL OR v.id = $1
ORDER BY v.id
