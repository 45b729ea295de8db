-- Of each run that `reserved/runs` gave, by position from 1: the first $6 reservations that may have no order,
-- or the last $6 if $5.
SELECT position, number AS seq, id, created_at,
       (SELECT true FROM all_orders o WHERE o.id = r.id LIMIT 1) IS NULL AS is_reserved
FROM unnest($1::text[], $2::bigint[], $3::bigint[], $4::bigint[]) WITH ORDINALITY AS run (voucher, settled, after, up_to, position),
     LATERAL (
         SELECT seq AS number
         FROM ((SELECT seq FROM overdue_reservations
                WHERE NOT $5 AND voucher_id = voucher AND seq > after AND seq <= up_to ORDER BY seq LIMIT $6::bigint)
               UNION
               (SELECT seq FROM overdue_reservations
                WHERE $5 AND voucher_id = voucher AND seq > after AND seq <= up_to ORDER BY seq DESC LIMIT $6)
               UNION
               SELECT generate_series(greatest(after, settled) + 1, least(up_to, greatest(after, settled) + $6)) WHERE NOT $5
               UNION
               SELECT generate_series(greatest(after, settled, up_to - $6) + 1, up_to) WHERE $5) open
         ORDER BY CASE WHEN $5 THEN -seq ELSE seq END
         LIMIT $6) n,
     LATERAL (SELECT order_id AS id, created_at FROM reservations WHERE voucher_id = voucher AND seq = number OFFSET 0) r
