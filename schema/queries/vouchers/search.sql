-- The ids of up to $2 vouchers that follow voucher $1, in state $4 if that is given, and unlisted ones
-- too if $3. $5 is the order: `id`, `created_at` or `-created_at`. $6 is the time of voucher $1.
-- It is planned anew for its arguments, which leaves one branch of each condition.
SELECT id
FROM vouchers
JOIN quota ON voucher_id = id
WHERE (listed OR $3)
  AND ($4::text IS NULL
       OR $4 = 'ended' AND coalesce(ends_at, 'infinity') <= now()
       OR coalesce(ends_at, 'infinity') > now() AND CASE
              WHEN starts_at > now() THEN $4 = 'scheduled'
              WHEN paused THEN $4 = 'paused'
              WHEN free = 0 THEN $4 = 'sold_out'
              ELSE $4 = 'open'
          END)
  AND ($1::text IS NULL
       OR $5 = 'id' AND id > $1 AND voucher_id > $1
       OR $5 = 'created_at' AND (created_at, id) > ($6, $1)
       OR $5 = '-created_at' AND (created_at, id) < ($6, $1))
ORDER BY CASE $5::text WHEN 'created_at' THEN created_at END,
         CASE $5 WHEN '-created_at' THEN created_at END DESC, CASE $5 WHEN '-created_at' THEN id END DESC,
         CASE WHEN $5 <> '-created_at' THEN id END
LIMIT $2
