-- Drops an ended block on user $1. If $4, it also puts $2 in their place in up to $3 rows of each table that
-- names who made a change, except in a customer's own orders. Returns the most rows that one table had.
WITH events AS (
    UPDATE outbox SET staff = $2
    WHERE id = ANY (ARRAY(SELECT id FROM outbox WHERE $4 AND staff = $1 LIMIT $3)) RETURNING 1
), of_orders AS (
    UPDATE order_history SET actor = $2
    WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM order_history
        WHERE $4 AND actor = $1 AND order_id <> ALL (ARRAY(SELECT order_id FROM reservations WHERE user_id = $1))
        LIMIT $3
    )) RETURNING 1
), of_vouchers AS (
    UPDATE voucher_history SET actor = $2
    WHERE ctid = ANY (ARRAY(SELECT ctid FROM voucher_history WHERE $4 AND actor = $1 LIMIT $3)) RETURNING 1
), of_halts AS (
    UPDATE halts SET actor = $2 WHERE $4 AND actor = $1
), unblocked AS (
    DELETE FROM blocks WHERE user_id = $1 AND until <= now()
)
-- The lock makes the commit a barrier, also if nothing was left to change.
SELECT greatest((SELECT count(*) FROM events), (SELECT count(*) FROM of_orders), (SELECT count(*) FROM of_vouchers)) AS most
FROM barrier
FOR KEY SHARE OF barrier
