-- Gives those of the unpaid orders $1 that have lost time to a halt that much more, but none beyond the
-- last moment for redemption. An order's time runs from its last change, so no halt is counted twice.
WITH owed AS (
    SELECT id AS order_id, pay_by AS old_pay_by,
           least(pay_by + (SELECT sum(until - greatest(since, o.updated_at)) FROM halts
                           WHERE until > o.updated_at AND isfinite(until)),
                 (SELECT redeem_until FROM quota q WHERE q.voucher_id = o.voucher_id)) AS new_pay_by
    FROM orders o
    WHERE id = ANY ($1::uuid[])
      AND (status = 'confirmed' AND updated_at < (SELECT max(until) FROM halts WHERE until < 'infinity')) IS TRUE
    FOR NO KEY UPDATE OF o SKIP LOCKED
)
UPDATE orders
SET pay_by = new_pay_by, version = version + 1, updated_at = statement_timestamp()
FROM owed
WHERE id = ANY ($1) AND id = order_id AND new_pay_by > old_pay_by
RETURNING id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
          quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off, old_pay_by
