-- The codes that the orders $1 have.
SELECT order_id, code, xmin::text::bigint AS written_by FROM codes WHERE order_id = ANY ($1::uuid[])
