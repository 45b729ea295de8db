-- Up to $2 evenly spaced reservations of voucher $1, its first and its latest among them. They are numbered without gaps.
SELECT seq, (SELECT created_at FROM reservations r WHERE r.voucher_id = $1 AND r.seq = points.seq)
FROM (SELECT DISTINCT 1 + (taken - 1) * n / ($2 - 1) AS seq
      FROM quota, generate_series(0, $2::bigint - 1) AS n
      WHERE voucher_id = $1 AND taken > 0) points
ORDER BY seq
