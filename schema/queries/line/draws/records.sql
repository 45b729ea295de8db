-- The public records of the draws of the vouchers $1. A secret is among them only once its draw is made.
SELECT q.voucher_id, d.commitment, q.seed_source, q.tickets, made.secret, made.seed, made.signature, made.drawn_at,
       q.xmin::text::bigint AS written_by
FROM quota q
CROSS JOIN LATERAL (SELECT * FROM draws WHERE voucher_id = q.voucher_id OFFSET 0) d
LEFT JOIN LATERAL (SELECT d.secret, d.seed, d.signature, d.drawn_at WHERE q.draw_stage = 'drawn') made ON true
WHERE q.voucher_id = ANY ($1::text[])
