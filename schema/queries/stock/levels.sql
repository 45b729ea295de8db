-- The counters of the $1 vouchers that changed last, among those live or ended within the hour.
SELECT v.id, v.total, q.free, q.taken - s.confirmed AS unconfirmed
FROM quota q
JOIN vouchers v ON v.id = q.voucher_id
JOIN voucher_stock s USING (voucher_id)
WHERE coalesce(q.ends_at, 'infinity') > now() - interval '1 hour'
ORDER BY q.changed_at DESC
LIMIT $1
