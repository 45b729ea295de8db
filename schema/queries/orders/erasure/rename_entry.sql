-- Gives the entry of user $2 for voucher $1 to user $3. Its events among the outbox rows $7 move from the
-- key $4 to the key $5, and so to another of the $6 shards.
WITH events AS (
    UPDATE outbox
    SET keys[1] = $5, shard = (hashtext($5) & 65535) % $6,
        payloads[1] = (payloads[1]::jsonb || jsonb_build_object('user_id', $3::text))::text
    WHERE id = ANY ($7::bigint[]) AND keys[1] = $4
)
UPDATE entries SET user_id = $3 WHERE user_id = $2 AND voucher_id = $1
