-- For each of the types $1, up to $10 entries of the journal that follow ($5, $6, $7, $8) and come before $9, or all of
-- them if $10 is NULL. They are of voucher $2, store $3 and reference $4, where those are given. A test voucher's are
-- found only if it is named. One branch runs, and walks its own index.
SELECT found.*
FROM unnest($1::text[]) AS wanted, LATERAL (
    (SELECT *, xmin AS writer FROM order_history
     WHERE $4::text IS NOT NULL
       AND reference = $4 AND (coalesce(voucher_id = $2::text, NOT test) AND ($3::text IS NULL OR store = $3)) IS TRUE
       AND movement = wanted AND (at, order_id, version, note) > ($5::timestamptz, $6::uuid, $7::bigint, $8::integer) AND at < $9
     ORDER BY at, order_id, version, note LIMIT $10)
    UNION ALL
    (SELECT *, xmin AS writer FROM order_history
     WHERE $4 IS NULL AND $3 IS NOT NULL AND $2 IS NOT NULL
       AND store || ' ' || voucher_id = $3 || ' ' || $2
       AND movement = wanted AND (at, order_id, version, note) > ($5::timestamptz, $6::uuid, $7::bigint, $8::integer) AND at < $9
     ORDER BY at, order_id, version, note LIMIT $10)
    UNION ALL
    (SELECT *, xmin AS writer FROM order_history
     WHERE $4 IS NULL AND $3 IS NOT NULL AND $2 IS NULL
       AND store = $3 AND test IS FALSE
       AND movement = wanted AND (at, order_id, version, note) > ($5::timestamptz, $6::uuid, $7::bigint, $8::integer) AND at < $9
     ORDER BY at, order_id, version, note LIMIT $10)
    UNION ALL
    (SELECT *, xmin AS writer FROM order_history
     WHERE $4 IS NULL AND $3 IS NULL AND $2 IS NOT NULL
       AND voucher_id = $2
       AND movement = wanted AND (at, order_id, version, note) > ($5::timestamptz, $6::uuid, $7::bigint, $8::integer) AND at < $9
     ORDER BY at, order_id, version, note LIMIT $10)
    UNION ALL
    (SELECT *, xmin AS writer FROM order_history
     WHERE $4 IS NULL AND $3 IS NULL AND $2 IS NULL
       AND NOT test
       AND movement = wanted AND (at, order_id, version, note) > ($5::timestamptz, $6::uuid, $7::bigint, $8::integer) AND at < $9
     ORDER BY at, order_id, version, note LIMIT $10)
) found
