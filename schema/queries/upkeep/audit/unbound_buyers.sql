-- Up to $2 buyers (of voucher $1, or any if NULL) who have bought or entered, and are not bound to a person for
-- each claim of `one_per`. A person is bound to one account, so their second account would be among these.
-- The hashes of someone who was erased may have gone.
WITH asking AS (
    SELECT id AS voucher_id, jsonb_array_length(terms -> 'one_per') AS claims
    FROM vouchers
    WHERE ($1::text IS NULL OR id = $1) AND jsonb_array_length(terms -> 'one_per') > 0
), buyers AS (
    SELECT voucher_id, user_id, order_id, claims FROM asking JOIN reservations USING (voucher_id) WHERE source <> 'grant'
    UNION
    SELECT voucher_id, user_id, coalesce(order_id, '00000000-0000-0000-0000-000000000000'), claims
    FROM asking JOIN entries USING (voucher_id)
)
SELECT voucher_id, user_id, order_id
FROM buyers
LEFT JOIN (SELECT voucher_id, user_id, count(*) AS bound FROM persons GROUP BY 1, 2) p USING (voucher_id, user_id)
WHERE coalesce(bound, 0) < claims AND user_id !~ '^erased:[0-9a-f]{32}$'
LIMIT $2
