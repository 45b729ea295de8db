-- Stores the line of voucher $1, whose quota is locked. A line that stays due keeps the time since when,
-- unless it has moved on.
UPDATE quota
SET draw_stage = $2, waiting = $3, tickets = $4, arrivals = $5, placed = $6,
    line_due_at = CASE WHEN $7 <= clock_timestamp() AND draw_stage = $2 AND placed = $6
                        AND (SELECT sum(n) FROM unnest($3::bigint[]) n) >= (SELECT sum(n) FROM unnest(waiting) n)
                       THEN least(line_due_at, $7) ELSE $7 END
WHERE voucher_id = $1
