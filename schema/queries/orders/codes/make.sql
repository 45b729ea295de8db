-- Gives each order $1[i] the code $2[i], unless it has one. Returns their codes.
INSERT INTO codes (order_id, code) SELECT * FROM unnest($1::uuid[], $2::text[]) ORDER BY 1
ON CONFLICT (order_id) DO UPDATE SET code = codes.code
RETURNING order_id, code
