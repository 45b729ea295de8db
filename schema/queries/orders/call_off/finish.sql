-- Notes that a cancelled voucher has no order left that is reserved or confirmed. It gets no new one.
UPDATE quota SET is_calling_off = false
WHERE voucher_id = ANY (ARRAY(
    SELECT voucher_id FROM quota q
    WHERE is_calling_off AND taken = (SELECT confirmed FROM voucher_stock WHERE voucher_id = q.voucher_id)
      AND (SELECT true FROM orders WHERE voucher_id = q.voucher_id AND status = 'confirmed' AND version > 1
           ORDER BY created_at, id LIMIT 1) IS NULL
    FOR NO KEY UPDATE SKIP LOCKED))
