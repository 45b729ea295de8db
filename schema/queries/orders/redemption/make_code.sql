-- Gives order $1 the code $2, unless it has one. Returns its code.
INSERT INTO codes (order_id, code) VALUES ($1, $2)
ON CONFLICT (order_id) DO UPDATE SET code = codes.code
RETURNING code
