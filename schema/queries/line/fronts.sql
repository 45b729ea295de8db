-- For each of the vouchers $1: its draw's commitment, and the lowest stored place at which an entry waits.
SELECT q.voucher_id, d.commitment, coalesce(d.xmin, v.xmin)::text::bigint AS written_by,
       (SELECT min(place)
        FROM unnest(q.waiting) WITH ORDINALITY AS w (entries, wanted),
             LATERAL (SELECT place FROM entries
                      WHERE voucher_id = q.voucher_id AND quantity = wanted AND status = 'waiting' AND place IS NOT NULL
                      ORDER BY place LIMIT 1) first
        WHERE w.entries > 0) AS first_place
FROM quota q
JOIN vouchers v ON v.id = q.voucher_id
LEFT JOIN draws d ON d.voucher_id = q.voucher_id
WHERE q.voucher_id = ANY ($1::text[])
