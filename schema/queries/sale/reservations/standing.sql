-- Of the buyers $2[i] of voucher $1[i], those who have an order or are blocked, by position from 1,
-- each with their latest order. It must be a statement of its own after the lock: one that locks and
-- reads at once misses the rows committed while it waited.
SELECT position, order_id, attempt, rebuys, blocked,
       (SELECT status NOT IN ('confirmed', 'paid') FROM orders WHERE id = order_id) IS TRUE AS is_dead
FROM (
    SELECT b.position, r.order_id, r.attempt, r.rebuys,
           (SELECT (until IS NULL OR until > clock_timestamp()) AND stops IS DISTINCT FROM 'powers'
            FROM blocks WHERE user_id = b.user_id) IS TRUE AS blocked
    FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS b (voucher_id, user_id, position)
    LEFT JOIN LATERAL (
        SELECT order_id, attempt, rebuys
        FROM reservations
        -- Plain equality would also fit the index on (voucher_id, seq). Planned on a tiny table, that
        -- reads the whole sale for each buyer.
        WHERE user_id = b.user_id AND (user_id, voucher_id) BETWEEN (b.user_id, b.voucher_id) AND (b.user_id, b.voucher_id)
        ORDER BY voucher_id DESC, attempt DESC
        LIMIT 1
    ) r ON true
    -- Keeps the planner from running a lookup twice, for the filter and for the result.
    OFFSET 0
) AS buyer
WHERE order_id IS NOT NULL OR blocked
