-- Notes that a voucher has no order left for `call_off/due`. A cancelled one must have no reserved order either.
UPDATE quota SET has_stale_orders = false
WHERE voucher_id = ANY (ARRAY(
    SELECT voucher_id FROM quota q
    WHERE has_stale_orders AND CASE
        WHEN cancelled_at IS NOT NULL THEN
            taken = (SELECT confirmed FROM voucher_stock WHERE voucher_id = q.voucher_id)
            AND (SELECT true FROM orders WHERE voucher_id = q.voucher_id AND status = 'confirmed' AND version > 1
                 ORDER BY created_at, id LIMIT 1) IS NULL
        ELSE (SELECT true FROM orders WHERE status = 'confirmed' AND pay_by > q.redeem_until AND voucher_id || '' = q.voucher_id
              ORDER BY pay_by LIMIT 1) IS NULL
    END
    FOR NO KEY UPDATE SKIP LOCKED))
