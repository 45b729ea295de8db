-- Claims those of the reservations $1 that may be sent again, given that they were seen lost as of
-- $2. The pause doubles from 2 s to about 17 minutes, and two reconcilers cannot both claim a row.
WITH due AS (
    SELECT order_id
    FROM reservations r
    WHERE order_id = ANY ($1::uuid[])
      AND (resent_at IS NULL OR resent_at + make_interval(secs => 2 ^ least(resends, 10)) < $2)
      AND NOT EXISTS (SELECT FROM outbox x WHERE x.keys[1] = r.order_id::text AND x.parked_reason IS NOT NULL)
    FOR NO KEY UPDATE SKIP LOCKED
)
UPDATE reservations r
SET resends = coalesce(resends, 0) + 1, resent_at = clock_timestamp()
FROM due
WHERE r.order_id = due.order_id
RETURNING r.order_id, voucher_id, user_id, created_at, quantity, price_amount, price_currency, source, test, traceparent
