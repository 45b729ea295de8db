-- The ids of up to $2 vouchers that follow voucher $1, in state $4 if that is given, and unlisted ones
-- too if $3. $5 is the order: `id`, `created_at` or `-created_at`. $6 is the time of voucher $1.
-- It is planned anew for its arguments, which leaves one branch of each condition.
--
-- An index on the live state would slow every sale. So a search by state takes a page of the vouchers that rest
-- in that state, and adds those that have changed lately.
WITH following AS NOT MATERIALIZED (
    SELECT id, listed, total,
           CASE $5::text WHEN 'created_at' THEN created_at END AS time_up,
           CASE $5 WHEN '-created_at' THEN created_at END AS time_down,
           CASE $5 WHEN '-created_at' THEN id END AS id_down
    FROM vouchers
    WHERE $1::text IS NULL
       OR $5 = 'id' AND id > $1
       OR $5 = 'created_at' AND (created_at, id) > ($6, $1)
       OR $5 = '-created_at' AND (created_at, id) < ($6, $1)
), resting AS NOT MATERIALIZED (
    SELECT id, rest_phase, rest_listed, rest_until,
           CASE $5 WHEN 'created_at' THEN created_at END AS time_up,
           CASE $5 WHEN '-created_at' THEN created_at END AS time_down,
           CASE $5 WHEN '-created_at' THEN id END AS id_down
    FROM (SELECT voucher_id || '' AS id, rest_created_at AS created_at, rest_phase, rest_listed, rest_until
          FROM quota WHERE NOT unchecked) q
    WHERE $1 IS NULL
       OR $5 = 'id' AND id > $1
       OR $5 = 'created_at' AND (created_at, id) > ($6, $1)
       OR $5 = '-created_at' AND (created_at, id) < ($6, $1)
), wanted AS (
    SELECT phase
    FROM unnest('{cancelled, ended, scheduled, paused, drawing, sold_out, open}'::text[]) AS phase
    WHERE $4::text = CASE WHEN phase IN ('cancelled', 'ended', 'scheduled') THEN phase
                          WHEN (SELECT true FROM halts WHERE until = 'infinity') THEN 'paused'
                          WHEN phase = 'drawing' THEN 'scheduled'
                          ELSE phase END
), changed AS MATERIALIZED (
    SELECT voucher_id, phase FROM voucher_phases WHERE unchecked
    UNION ALL
    SELECT voucher_id, phase FROM voucher_phases WHERE NOT unchecked AND rest_until < 'infinity' AND rest_until <= now()
)
SELECT id
FROM ((SELECT id, time_up, time_down, id_down FROM following
       WHERE $4 IS NULL AND total >= 0 AND (listed OR $3)
       ORDER BY time_up, time_down DESC, id_down DESC, id LIMIT $2)
      UNION ALL
      SELECT found.*
      FROM wanted, (SELECT true UNION SELECT NOT $3) AS shown (listed), LATERAL (
          SELECT id, time_up, time_down, id_down FROM resting
          WHERE rest_phase = phase AND rest_listed = shown.listed AND (rest_until > now()) IS TRUE
          ORDER BY time_up, time_down DESC, id_down DESC, id LIMIT $2) found
      WHERE $4 IS NOT NULL
      UNION ALL
      SELECT found.*
      FROM changed, LATERAL (
          SELECT id, time_up, time_down, id_down FROM following WHERE id = voucher_id AND (listed OR $3) OFFSET 0) found
      WHERE $4 IS NOT NULL AND phase = ANY (ARRAY(TABLE wanted))
     ) page
ORDER BY time_up, time_down DESC, id_down DESC, id
LIMIT $2
