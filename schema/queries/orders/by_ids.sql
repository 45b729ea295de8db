-- The orders $1.
SELECT * FROM order_details WHERE id = ANY ($1::uuid[])
