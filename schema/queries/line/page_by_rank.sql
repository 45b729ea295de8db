-- The entries of voucher $1 that have the $3 ranks after rank $2, which are on one page of its draw. Those
-- that have a later place by now are left out.
SELECT rank AS position, voucher_id, user_id, quantity, replaces, status, ticket, rank, place, order_id, created_at, version,
       written_by
FROM unnest((SELECT tickets[$2::bigint % 1000 + 1 : $2 % 1000 + $3::bigint] FROM draw_pages WHERE voucher_id = $1 AND page = $2 / 1000))
         WITH ORDINALITY AS ranked (number, n),
     LATERAL (SELECT * FROM entry_states WHERE voucher_id = $1 AND ticket = number LIMIT 1) e
WHERE coalesce(place, rank) = rank
ORDER BY n
