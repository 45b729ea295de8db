-- Gives each locked order $1[i] the code $2[i].
WITH old AS (INSERT INTO replaced_codes (code, order_id) SELECT code, order_id FROM codes WHERE order_id = ANY ($1::uuid[]))
INSERT INTO codes (order_id, code) SELECT * FROM unnest($1, $2::text[]) ORDER BY 1
ON CONFLICT (order_id) DO UPDATE SET code = excluded.code
