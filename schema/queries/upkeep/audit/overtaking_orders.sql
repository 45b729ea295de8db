-- Up to $2 orders (of voucher $1, or any if NULL) that took units which a waiting entry would have fitted.
WITH in_order AS (
    SELECT e.voucher_id, e.quantity, e.status, e.order_id, e.created_at, coalesce(e.place, d.rank) AS place
    FROM entries e
    LEFT JOIN (SELECT voucher_id, ticket, page * 1000 + n AS rank
               FROM draw_pages, unnest(tickets) WITH ORDINALITY AS u (ticket, n)) d USING (voucher_id, ticket)
    WHERE $1::text IS NULL OR e.voucher_id = $1
), first_waiting AS (
    SELECT voucher_id, quantity, min(place) AS place, min(created_at) AS since,
           -- Purchases were rightly let through while the line was off.
           (SELECT max(at) FROM voucher_history h
            WHERE h.voucher_id = e.voucher_id AND type = 'updated' AND changes -> 'line' IS NOT NULL) AS switched_at
    FROM in_order e
    WHERE status = 'waiting'
    GROUP BY voucher_id, quantity
)
SELECT DISTINCT r.voucher_id, r.user_id, r.order_id
FROM reservations r
JOIN quota q ON q.voucher_id = r.voucher_id AND q.line <> 'off'
JOIN first_waiting w ON w.voucher_id = r.voucher_id AND w.quantity <= r.quantity
LEFT JOIN in_order e ON e.order_id = r.order_id
WHERE r.source = 'line' AND w.place < e.place
   OR r.source = 'purchase' AND r.created_at > greatest(w.since, w.switched_at)
LIMIT $2
