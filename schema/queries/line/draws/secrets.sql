-- What the draws of the vouchers $1 are made from, and how many pages of each ranking are stored.
SELECT voucher_id, secret, seed, (SELECT count(*) FROM draw_pages p WHERE p.voucher_id = d.voucher_id) AS pages
FROM draws d
WHERE voucher_id = ANY ($1::text[])
