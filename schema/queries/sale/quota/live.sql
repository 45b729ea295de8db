-- Vouchers that are awake, and that either changed in the last $1 seconds or fall in turn $2 of $3.
SELECT voucher_id FROM quota
WHERE awake_until > now()
  AND (changed_at > now() - make_interval(secs => $1) OR (hashtext(voucher_id) & 65535) % $3 = $2)
