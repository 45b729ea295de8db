-- Has the reconciler look again at up to $1 sleeping vouchers whose state has changed with time. They stay asleep.
UPDATE quota
SET unchecked = true
WHERE voucher_id = ANY (ARRAY(
    SELECT voucher_id FROM quota
    WHERE NOT unchecked AND rest_until < 'infinity' AND rest_until <= now()
    ORDER BY rest_until
    LIMIT $1
    FOR NO KEY UPDATE SKIP LOCKED))
