-- The order that has the code $1.
SELECT order_id FROM codes WHERE code = $1
