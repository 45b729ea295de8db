-- Up to $2 vouchers (voucher $1, or any if NULL) whose line contradicts itself, each with what is wrong.
WITH lines AS (
    SELECT * FROM quota WHERE ($1::text IS NULL OR voucher_id = $1) AND (line <> 'off' OR tickets + arrivals > 0)
), counted AS (
    SELECT voucher_id, count(ticket) AS tickets, coalesce(max(ticket), 0) AS last_ticket, coalesce(max(place), 0) AS last_place
    FROM entries GROUP BY voucher_id
), drift AS (
    SELECT voucher_id
    FROM (SELECT voucher_id, quantity::bigint, -1 AS entries FROM entries WHERE status = 'waiting'
          UNION ALL
          SELECT voucher_id, quantity, entries FROM lines, unnest(waiting) WITH ORDINALITY AS w (entries, quantity)) both_sides
    WHERE $1 IS NULL OR voucher_id = $1
    GROUP BY voucher_id, quantity
    HAVING sum(entries) <> 0
)
SELECT voucher_id, 'line_counters' AS fault
FROM lines l
LEFT JOIN counted c USING (voucher_id)
WHERE l.tickets <> coalesce(c.tickets, 0) OR c.tickets <> c.last_ticket OR c.last_place > l.tickets + l.arrivals
UNION
SELECT voucher_id, 'line_counters' FROM drift
UNION
-- The reconciler looks only at lines that are marked as due.
SELECT voucher_id, 'line_forgotten'
FROM lines
WHERE line_due_at IS NULL AND least(ends_at, redeem_until, cancelled_at, 'infinity') > now()
  AND (line = 'draw' AND draw_stage <> 'drawn' OR line <> 'off' AND NOT paused AND 0 < ANY (waiting[:free]))
UNION
-- This recomputes each draw without the code that made it.
SELECT voucher_id, 'draw'
FROM lines l
LEFT JOIN draws d USING (voucher_id)
WHERE line = 'draw' AND (
    d.commitment IS DISTINCT FROM encode(sha256(convert_to(concat(d.secret, ':', l.seed_source), 'UTF8')), 'hex')
    OR draw_stage = 'drawn' AND EXISTS (
        SELECT
        FROM (SELECT ticket, row_number() OVER (ORDER BY sha256(convert_to(concat(d.secret, ':', d.seed, ':', ticket), 'UTF8'))) AS rank
              FROM generate_series(1, l.tickets) AS ticket
              UNION ALL
              SELECT ticket, page * 1000 + n FROM draw_pages p, unnest(p.tickets) WITH ORDINALITY AS u (ticket, n)
              WHERE p.voucher_id = l.voucher_id
              UNION ALL
              SELECT page * 1000 + n, rank FROM draw_pages p, unnest(p.ranks) WITH ORDINALITY AS u (rank, n)
              WHERE p.voucher_id = l.voucher_id) three_ways
        GROUP BY ticket, rank
        HAVING count(*) <> 3))
LIMIT $2
