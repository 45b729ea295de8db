-- The counters of the $1 vouchers that were awake last, unless they ended over an hour ago.
SELECT q.voucher_id AS id, q.free, q.written_off,
       (SELECT coalesce(sum(n), 0)::bigint FROM unnest(q.waiting) n WHERE q.line <> 'off') AS waiting,
       (SELECT total FROM vouchers v WHERE v.id = q.voucher_id) AS total,
       q.taken + q.extra_units
           - coalesce((SELECT confirmed + extra_units FROM voucher_stock s WHERE s.voucher_id = q.voucher_id), 0) AS unconfirmed
FROM (SELECT voucher_id, free, taken, extra_units, written_off, ends_at, line, waiting FROM quota ORDER BY awake_until DESC LIMIT $1) q
WHERE coalesce(q.ends_at, 'infinity') > now() - interval '1 hour'
