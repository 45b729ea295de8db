-- For voucher $1, or for all if that is NULL: the stored counters beside what the rows add up to.
SELECT v.id, v.total, q.free, q.taken, q.taken + q.extra_units AS units_taken, q.written_off,
       s.stock, s.confirmed, s.confirmed + s.extra_units AS units_confirmed,
       coalesce(r.reservations, 0) AS reservations, coalesce(r.units, 0) AS reserved_units,
       coalesce(r.highest_seq, 0) AS highest_seq,
       coalesce(r.unconfirmed, 0) AS unconfirmed, coalesce(r.unconfirmed_units, 0) AS unconfirmed_units,
       coalesce(o.orders, 0) AS orders, coalesce(o.units, 0) AS ordered_units, coalesce(o.written_off, 0) AS written_off_units,
       coalesce(o.live_orders, 0) AS live_orders, coalesce(o.live_units, 0) AS live_units
FROM vouchers v
LEFT JOIN quota q ON q.voucher_id = v.id
LEFT JOIN voucher_stock s ON s.voucher_id = v.id
LEFT JOIN (
    SELECT r.voucher_id, count(*) AS reservations, sum(r.quantity) AS units, max(seq) AS highest_seq,
           count(*) FILTER (WHERE o.id IS NULL) AS unconfirmed, sum(r.quantity) FILTER (WHERE o.id IS NULL) AS unconfirmed_units
    FROM reservations r
    LEFT JOIN all_orders o ON o.id = r.order_id
    WHERE $1::text IS NULL OR r.voucher_id = $1
    GROUP BY r.voucher_id
) r ON r.voucher_id = v.id
LEFT JOIN (
    SELECT voucher_id, count(*) AS orders, sum(quantity) AS units, sum(written_off) AS written_off,
           count(*) FILTER (WHERE status IN ('confirmed', 'paid')) AS live_orders,
           sum(quantity - refunded) FILTER (WHERE status IN ('confirmed', 'paid')) AS live_units
    FROM all_orders
    WHERE $1::text IS NULL OR voucher_id = $1
    GROUP BY voucher_id
) o ON o.voucher_id = v.id
WHERE $1::text IS NULL OR v.id = $1
ORDER BY v.id
