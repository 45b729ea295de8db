-- The live orders of the users $2[i] in the groups $1[i], and the accounts that the persons $3 are bound to,
-- each with its live order in the voucher's group. It must come after the locks. It is one statement, so
-- that it sees an erasure in both tables or in neither.
SELECT hash, voucher_id, user_id, group_id, order_id
FROM (
    SELECT a.*,
           (SELECT order_id FROM group_claims c
            WHERE c.user_id = a.user_id AND c.group_id = a.group_id
              AND (SELECT status NOT IN ('confirmed', 'paid') FROM orders WHERE id = c.order_id) IS NOT TRUE) AS order_id
    FROM (
        SELECT NULL::uuid AS hash, NULL::text AS voucher_id, user_id, group_id
        FROM unnest($1::text[], $2::text[]) AS buyers (group_id, user_id)
        UNION ALL
        SELECT hash, voucher_id, user_id, (SELECT group_id FROM quota q WHERE q.voucher_id = p.voucher_id)
        FROM unnest($3::uuid[]) AS wanted, LATERAL (SELECT * FROM persons WHERE hash = wanted OFFSET 0) p
    ) a
    -- Keeps the planner from running a lookup twice, for the filter and for the result.
    OFFSET 0
) AS account
WHERE hash IS NOT NULL OR order_id IS NOT NULL
