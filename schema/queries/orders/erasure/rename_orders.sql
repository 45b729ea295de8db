-- Gives the orders $1 the buyer $2 in place of $4, also in their histories, as their next version at time $3.
-- Their stock and quota are locked.
WITH reserved AS (
    UPDATE reservations SET user_id = $2 WHERE order_id = ANY ($1::uuid[])
), history AS (
    -- The reason for a refund or an undo may tell of the person. That of a grant is the record of why it was made.
    UPDATE order_history
    SET actor = CASE actor WHEN $4 THEN $2 ELSE actor END,
        changes = CASE WHEN movement IS NULL THEN changes ELSE changes - 'reason' END
    WHERE order_id = ANY ($1)
), former AS (
    UPDATE former_orders SET user_id = $2, version = version + 1, updated_at = greatest(updated_at, $3) WHERE id = ANY ($1)
)
UPDATE orders SET user_id = $2, version = version + 1, updated_at = greatest(updated_at, $3) WHERE id = ANY ($1)
