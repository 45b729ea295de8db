-- Up to $3 entries of voucher $1 after ticket $2. A position in this order is negative.
SELECT -ticket AS position, voucher_id, user_id, quantity, replaces, status, ticket, rank, place, order_id, created_at, version,
       written_by
FROM entry_states
WHERE voucher_id = $1 AND ticket > $2
ORDER BY ticket
LIMIT $3
