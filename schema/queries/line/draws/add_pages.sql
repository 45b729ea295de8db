-- Stores pages of the ranking of voucher $1, from page $2 on: the tickets $3 and the ranks $4. It stores
-- nothing unless the seed $5 and the count of tickets $6 are still sealed, which a fail-over may have undone.
INSERT INTO draw_pages (voucher_id, page, tickets, ranks)
SELECT $1::text, $2::bigint + first / 1000, ($3::integer[])[first + 1 : first + 1000], ($4::integer[])[first + 1 : first + 1000]
FROM generate_series(0, cardinality($3::integer[]) - 1, 1000) AS first
WHERE (SELECT seed FROM draws WHERE voucher_id = $1) = $5 AND (SELECT tickets FROM quota WHERE voucher_id = $1) = $6
ON CONFLICT DO NOTHING
