-- Gives the orders $1 the buyer $2 in place of $4, also in their histories, as their next version at time $3.
-- Their stock and quota are locked.
WITH reserved AS (
    UPDATE reservations SET user_id = $2 WHERE order_id = ANY ($1::uuid[])
), history AS (
    -- With plain equality, the index of actors could be chosen, and read all that a till of this id ever did.
    UPDATE order_history SET actor = $2 WHERE order_id = ANY ($1) AND actor IS NOT DISTINCT FROM $4
), former AS (
    UPDATE former_orders SET user_id = $2, version = version + 1, updated_at = greatest(updated_at, $3) WHERE id = ANY ($1)
)
UPDATE orders SET user_id = $2, version = version + 1, updated_at = greatest(updated_at, $3) WHERE id = ANY ($1)
