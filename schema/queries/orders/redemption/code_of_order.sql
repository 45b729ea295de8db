-- The code of order $1.
SELECT code, xmin::text::bigint AS written_by FROM codes WHERE order_id = $1
