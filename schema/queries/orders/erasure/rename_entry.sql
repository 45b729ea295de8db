-- Gives the entry of user $2 for voucher $1 to user $3. Its events that wait for the relay move from the
-- key $4 to the key $5, and so to another of the $6 shards.
WITH waiting AS (
    SELECT id FROM outbox WHERE id = ANY ((SELECT leftovers FROM outbox_window)::bigint[]) AND keys[1] = $4
    UNION ALL
    SELECT id FROM outbox WHERE id > (SELECT floor FROM outbox_window) AND keys[1] = $4
), events AS (
    UPDATE outbox
    SET keys[1] = $5, shard = (hashtext($5) & 65535) % $6,
        payloads[1] = (payloads[1]::jsonb || jsonb_build_object('user_id', $3::text))::text
    WHERE id = ANY (ARRAY(SELECT id FROM waiting))
)
UPDATE entries SET user_id = $3 WHERE user_id = $2 AND voucher_id = $1
