-- The ids of up to $2 vouchers that follow voucher $1, in state $4 if that is given, and unlisted ones
-- too if $3. $5 is the order: `id`, `created_at` or `-created_at`. $6 is the time of voucher $1.
-- It is planned anew for its arguments, which leaves one branch of each condition.
--
-- No index has the state, since one on `free` would slow every sale. So `near` walks the list in its
-- order. For a state other than `ended` it gives up after five pages, and `far` then reads the vouchers
-- that have not ended. Such a search never walks through the past sales.
WITH following AS NOT MATERIALIZED (
    SELECT id, listed,
           CASE $5::text WHEN 'created_at' THEN created_at END AS time_up,
           CASE $5 WHEN '-created_at' THEN created_at END AS time_down,
           CASE $5 WHEN '-created_at' THEN id END AS id_down
    FROM vouchers
    WHERE $1::text IS NULL
       OR $5 = 'id' AND id > $1
       OR $5 = 'created_at' AND (created_at, id) > ($6, $1)
       OR $5 = '-created_at' AND (created_at, id) < ($6, $1)
), states AS NOT MATERIALIZED (
    SELECT voucher_id, coalesce(ends_at, 'infinity') AS ends_at,
           CASE WHEN cancelled_at IS NOT NULL THEN 'cancelled'
                WHEN least(ends_at, redeem_until) <= now() THEN 'ended'
                WHEN starts_at > now() THEN 'scheduled'
                WHEN paused OR (SELECT true FROM halts WHERE until = 'infinity') THEN 'paused'
                WHEN line = 'draw' AND draw_stage <> 'drawn' THEN 'scheduled'
                WHEN free = 0 OR line <> 'off' AND 0 < ANY (waiting[:free]) THEN 'sold_out'
                ELSE 'open'
           END AS state
    FROM quota
), near AS MATERIALIZED (
    SELECT id, time_up, time_down, id_down
    FROM (SELECT id, listed, time_up, time_down, id_down FROM following
          ORDER BY time_up, time_down DESC, id_down DESC, id
          LIMIT CASE WHEN $4::text <> 'ended' THEN 5 * $2::bigint END) walked
    WHERE (listed OR $3) AND ($4 IS NULL OR $4 = (SELECT state FROM states WHERE voucher_id = id))
    LIMIT $2
), far AS (
    SELECT id, time_up, time_down, id_down
    FROM states, LATERAL (
        SELECT id, listed, time_up, time_down, id_down FROM following WHERE id = voucher_id OFFSET 0) found
    WHERE $4 <> 'ended' AND (SELECT count(*) FROM near) < $2 AND ends_at > now() AND state = $4 AND (listed OR $3)
)
SELECT id
FROM (TABLE near UNION TABLE far) page
ORDER BY time_up, time_down DESC, id_down DESC, id
LIMIT $2
