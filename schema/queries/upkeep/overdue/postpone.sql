-- Forgets the overdue reservations $1, and makes the reservations $2 due when they may next be resent.
-- Rows that another reconciler has are left to it.
WITH ours AS (
    SELECT order_id FROM overdue_reservations WHERE order_id = ANY ($1::uuid[] || $2::uuid[]) FOR UPDATE SKIP LOCKED
), forgotten AS (
    DELETE FROM overdue_reservations
    WHERE order_id = ANY (ARRAY(SELECT order_id FROM ours INTERSECT SELECT unnest($1)))
)
UPDATE overdue_reservations x
SET due_at = greatest(
    clock_timestamp() + interval '2 s',
    (SELECT resent_at + make_interval(secs => 2 ^ least(resends, 10)) FROM reservations r WHERE r.order_id = x.order_id))
WHERE order_id = ANY (ARRAY(SELECT order_id FROM ours EXCEPT SELECT unnest($1)))
