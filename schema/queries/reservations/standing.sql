-- Of the buyers $2[i] of voucher $1[i], those who have an order or are blocked, by position from 1.
-- It must be a statement of its own after the lock: one that locks and reads at once misses the
-- rows committed while it waited.
SELECT position, order_id
FROM (
    SELECT b.position,
           (SELECT r.order_id FROM reservations r
            -- Plain equality would also fit the index on (voucher_id, seq). Planned on a tiny table,
            -- that reads the whole sale for each buyer.
            WHERE r.user_id = b.user_id
              AND (r.user_id, r.voucher_id) BETWEEN (b.user_id, b.voucher_id) AND (b.user_id, b.voucher_id)
           ) AS order_id,
           b.user_id
    FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS b (voucher_id, user_id, position)
    -- Keeps the planner from running the lookup twice, for the filter and for the result.
    OFFSET 0
) AS buyer
WHERE order_id IS NOT NULL
   OR EXISTS (SELECT FROM blocked_users x
              WHERE x.user_id = buyer.user_id AND (x.until IS NULL OR x.until > clock_timestamp()))
