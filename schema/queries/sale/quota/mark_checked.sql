-- Stops looking at up to $1 sleeping vouchers that are settled and whose counters agree. A change made
-- meanwhile has woken its voucher, which the lock's second look finds. It also stores their places in the lists by state.
UPDATE quota q
SET unchecked = false,
    (rest_phase, rest_until) = (SELECT phase, until FROM voucher_phases p WHERE p.voucher_id = q.voucher_id),
    (rest_listed, rest_created_at) = (SELECT listed, created_at FROM vouchers WHERE id = q.voucher_id)
WHERE voucher_id = ANY (ARRAY(
    SELECT voucher_id
    FROM quota
    WHERE (awake_until < now()) IS TRUE
      AND voucher_id = ANY (ARRAY(
          SELECT voucher_id FROM unchecked_vouchers
          WHERE is_asleep AND settled_seq >= taken AND NOT is_mismatched
          LIMIT $1))
    FOR NO KEY UPDATE SKIP LOCKED))
