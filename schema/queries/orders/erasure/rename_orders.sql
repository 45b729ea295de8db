-- Gives the orders $1 the buyer $2, as their next version at time $3. Their stock and quota are locked.
WITH reserved AS (
    UPDATE reservations SET user_id = $2 WHERE order_id = ANY ($1::uuid[])
), former AS (
    UPDATE former_orders SET user_id = $2, version = version + 1, updated_at = greatest(updated_at, $3) WHERE id = ANY ($1)
)
UPDATE orders SET user_id = $2, version = version + 1, updated_at = greatest(updated_at, $3) WHERE id = ANY ($1)
