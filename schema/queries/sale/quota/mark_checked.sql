-- Stops looking at up to $1 sleeping vouchers that are settled and whose counters agree. A change made
-- meanwhile has woken its voucher, which the lock's second look finds.
UPDATE quota
SET unchecked = false
WHERE voucher_id = ANY (ARRAY(
    SELECT voucher_id
    FROM quota
    WHERE (awake_until < now()) IS TRUE
      AND voucher_id = ANY (ARRAY(
          SELECT voucher_id FROM unchecked_vouchers
          WHERE is_asleep AND settled_seq >= taken AND NOT is_mismatched
          LIMIT $1))
    FOR NO KEY UPDATE SKIP LOCKED))
