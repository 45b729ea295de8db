-- Removes the orders $1, which this transaction inserted and the stock cannot cover.
DELETE FROM orders WHERE id = ANY ($1::uuid[])
