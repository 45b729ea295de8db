-- Up to $3 entries of voucher $1 after place $2.
SELECT place AS position, voucher_id, user_id, quantity, replaces, status, ticket, rank, place, order_id, created_at, version,
       written_by
FROM entry_states
WHERE voucher_id = $1 AND place > $2 AND place > 0
ORDER BY place
LIMIT $3
