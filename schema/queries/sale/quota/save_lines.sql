-- Stores the lines of the vouchers $1, whose quota is locked. A line that stays due keeps the time since when,
-- unless it has moved on. The counts $3[i] differ in length, so each comes as the text of an array.
UPDATE quota q
SET draw_stage = n.stage, waiting = n.waiting::bigint[], tickets = n.tickets, arrivals = n.arrivals, placed = n.placed,
    line_due_at = CASE WHEN n.due_at <= clock_timestamp() AND q.draw_stage = n.stage AND q.placed = n.placed
                        AND (SELECT sum(w) FROM unnest(n.waiting::bigint[]) w) >= (SELECT sum(w) FROM unnest(q.waiting) w)
                       THEN least(q.line_due_at, n.due_at) ELSE n.due_at END
FROM unnest($1::text[], $2::text[], $3::text[], $4::bigint[], $5::bigint[], $6::bigint[], $7::timestamptz[])
    AS n (voucher_id, stage, waiting, tickets, arrivals, placed, due_at)
WHERE q.ctid = (SELECT ctid FROM quota WHERE voucher_id = n.voucher_id)
