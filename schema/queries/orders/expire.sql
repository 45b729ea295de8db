-- Expires those of the orders $1 that are still unpaid and due by $2, unless someone is changing them now.
-- One that is still owed time for a halt is left for the next round.
UPDATE orders
SET status = 'expired', version = version + 1, updated_at = statement_timestamp()
WHERE id = ANY (ARRAY(
    SELECT id FROM orders o
    WHERE id = ANY ($1::uuid[]) AND (status = 'confirmed' AND pay_by <= $2) IS TRUE
      AND (updated_at < (SELECT max(until) FROM halts WHERE until < 'infinity')
           AND pay_by < (SELECT coalesce(redeem_until, 'infinity') FROM quota q WHERE q.voucher_id = o.voucher_id)) IS NOT TRUE
    FOR NO KEY UPDATE SKIP LOCKED))
RETURNING id, voucher_id, user_id, status, version, created_at, updated_at, confirmed_at, pay_by, paid_at, payment_reference,
          quantity, price_amount, price_currency, source, test, redeemed, refunded, refunded_at, written_off
