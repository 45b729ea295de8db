-- The first $4 waiting entries of voucher $1 that want one of the quantities $2, up to the place $3.
SELECT voucher_id, user_id, quantity, replaces, status, ticket, rank, place, order_id, created_at, version
FROM unnest($2::integer[]) AS wanted,
     LATERAL (SELECT * FROM entry_states
              WHERE voucher_id = $1 AND quantity = wanted AND status = 'waiting' AND place <= $3
              ORDER BY place LIMIT $4) e
ORDER BY place
LIMIT $4
