-- Moves the dead orders $1 out of the way of those that replace them. Their stock is locked.
WITH dead AS (
    DELETE FROM orders WHERE id = ANY ($1::uuid[]) AND status NOT IN ('confirmed', 'paid') RETURNING orders
)
INSERT INTO former_orders SELECT (orders).* FROM dead
